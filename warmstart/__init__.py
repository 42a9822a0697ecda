"""Good diagrams fast, and injecting them into a model. `oddmodels` re-exports the API."""
