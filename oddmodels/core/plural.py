"""Counts in messages."""


def counted(count: float, noun: str) -> str:
    """Such as "1 node" or "2 nodes". Weights may make a count a fraction."""
    number = f"{count:.6g}" if isinstance(count, float) else str(count)
    return f"{number} {noun}{'s' * (count != 1)}"
