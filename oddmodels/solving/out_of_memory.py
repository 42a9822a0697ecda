"""Running out of memory ends a part of a solve, and loses nothing that was found."""

from __future__ import annotations

import gc
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from oddmodels.ledger.ledger import Claim, Ledger
from oddmodels.runtime.memory import is_out_of_memory


@contextmanager
def within_memory(ledger: Ledger) -> Iterator[None]:
    """If the block runs out of memory, end only the block. The ledger keeps all that it has."""
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        traceback.clear_frames(error.__traceback__)  # they hold what filled the memory
        gc.collect()
        note_out_of_memory(ledger, str(error).strip().rpartition("\n")[2].rstrip("."))
        if ledger.valued and not ledger.claims:  # `claim` would round it, which takes memory
            ledger.claims["counting"] = Claim(ledger.granularity.floor, "counting")


def note_out_of_memory(ledger: Ledger, cause: str) -> None:
    """Make the stop reason "too_large", unless a proof follows, and say why."""
    if not ledger.figures.out_of_memory:
        ledger.figures.out_of_memory = True
        ledger.note(
            f"Memory ran out ({cause or 'an allocation failed'}), so the result is the best found "
            "until then. Allow more memory, or use fewer samples or nodes."
        )
