"""
What the earlier releases wrote, each in a folder of `pinned` that is named after its commit.

`record.py` wrote those folders. Nothing in them is to change: a failure here means that a user's
code or file would break.
"""

from pathlib import Path

PINNED = Path(__file__).with_name("pinned")
#: Both called themselves 0.1.0. The second added policies, regression and objectives.
FIRST, SECOND = PINNED / "4455bc3", PINNED / "0934115"
