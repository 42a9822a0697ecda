"""
Release 0.1.0 (4455bc3), pinned. `record.py` wrote the folder `pinned` with that release.

Nothing in that folder is to change: a failure here means that a user's code or file would break.
"""

from pathlib import Path

PINNED = Path(__file__).with_name("pinned")
