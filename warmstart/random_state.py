"""Seeding the random numbers of the native searches."""

from __future__ import annotations

import numpy as np


def random_state(seed: int, index: int) -> int:
    """The first state, as 64 bits, of the seed's stream with this index."""
    words = np.random.SeedSequence([int(seed) % 2**64, index]).generate_state(2)
    return int(words.view(np.uint64)[0])
