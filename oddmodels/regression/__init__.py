"""What regression adds to the engines: values for given splits, and bounds over all values."""
