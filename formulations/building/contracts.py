"""Whether the slots of a formulation fit together."""

from __future__ import annotations

from collections.abc import Callable

import pyomo.environ as pyo

from formulations.block import Slots
from formulations.building.members import members_of
from oddmodels.errors import FormulationError


def check_contracts(formulation: Slots) -> None:
    """Raise `FormulationError` for any mismatch that shows without building."""
    blocks = {slot: members_of(block) for slot, block in formulation.blocks.items()}
    slots = list(blocks)

    def offers(slot: str, name: str) -> bool:
        provided = blocks[slot].provides
        return provided is None or name in provided

    for at, slot in enumerate(slots):
        for name in blocks[slot].feeds or ():
            needs = [blocks[other].needs for other in slots[at + 1 :]]
            if all(some is not None and f"{slot}.{name}" not in some for some in needs):
                others = [other for other in slots if other != slot]
                reader = "flow" if "flow" in others else next(iter(others), slot)
                raise FormulationError(
                    f"The {_title(formulation, slot)} acts only through `{slot}.{name}`, which no "
                    f"later slot reads; {_title(formulation, reader)} does not. Replace that too, "
                    f"and put it after {slot!r}. {_order(formulation)}"
                )
        _check_needs(formulation, slot, blocks[slot].needs, offers)


def check_built(formulation: Slots, model: pyo.ConcreteModel, slot: str) -> None:
    """Before a slot is built: raise `FormulationError` if the model lacks what it needs."""
    needs = members_of(formulation.blocks[slot]).needs
    _check_needs(
        formulation, slot, needs, lambda other, name: hasattr(model.component(other), name)
    )


def _check_needs(
    formulation: Slots, slot: str, needs: tuple[str, ...] | None, offers: Callable[[str, str], bool]
) -> None:
    slots = list(formulation.blocks)
    earlier = slots[: slots.index(slot)]
    for need in needs or ():
        other, _, name = need.rpartition(".")
        if other and other not in earlier:
            raise missing_slot(formulation, slot, other)
        if other and not offers(other, name):
            raise missing_part(formulation, slot, other, name)
        if not other and not any(offers(some, name) for some in earlier):
            raise FormulationError(
                f"Block {slot!r}: no slot before it, such as 'flow', defines `{name}`."
            )


def missing_slot(formulation: Slots, slot: str, other: str) -> FormulationError:
    """The error for a block that reads a slot which is not there."""
    why = "is not built before it" if other in formulation.blocks else f"{formulation.name} lacks"
    return FormulationError(
        f"Block {slot!r} reads the slot {other!r}, which {why}. {_order(formulation)}"
    )


def missing_part(formulation: Slots, slot: str, other: str, name: str) -> FormulationError:
    """The error for a block that reads a component which another slot does not make."""
    provided = members_of(formulation.blocks[other]).provides
    return FormulationError(
        f"The {_title(formulation, slot)} needs `{other}.{name}`, "
        f"which {_title(formulation, other)} "
        + (f"does not provide: it has {', '.join(provided)}." if provided else "does not provide.")
        + " Replace one of the two."
    )


def _title(formulation: Slots, slot: str) -> str:
    block = formulation.blocks[slot]
    return f"block {slot!r} ({getattr(block, '__name__', type(block).__name__)})"


def _order(formulation: Slots) -> str:
    return f"The slots, in order, are: {', '.join(formulation.blocks)}."
