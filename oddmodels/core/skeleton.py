"""The shape within which a diagram is sought."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from numbers import Integral

from oddmodels.errors import InputError

MAX_DEPTH = 12
MAX_NODES = 2**MAX_DEPTH - 1


@dataclass(frozen=True)
class Skeleton:
    """
    Layers of internal nodes, numbered from 0 at the root, layer by layer and left to right.

    Any arc may end at a leaf, of which there is one per class. Make a skeleton with `layered`
    or `tree`. It holds at most 4,095 nodes.

    Attributes
    ----------
    is_unlimited
        Whether it stands for trees of any depth. Its layers are then those of the deepest tree that
        has places, in which the heuristics work. The nodes of a deeper tree are numbered in order.
    """

    widths: tuple[int, ...]
    is_tree: bool = False
    is_unlimited: bool = field(default=False, metadata={"optional": True})

    def __post_init__(self) -> None:
        widths = self.widths
        if not widths or not all(isinstance(w, Integral) and w >= 1 for w in widths):
            raise InputError(f"Skeleton {self} needs positive whole widths, as in 1-2-4-4-4.")
        if widths[0] != 1:
            raise InputError(f"Skeleton {self} must start with 1, the root, as in 1-2-4-4-4.")
        if sum(widths) > MAX_NODES:
            raise InputError(
                f"The skeleton has {sum(widths):,} nodes and the limit is {MAX_NODES:,}. "
                "Use fewer or narrower layers."
            )
        if self.is_unlimited and (not self.is_tree or len(widths) != MAX_DEPTH):
            raise InputError("For a tree of any depth, use Skeleton.tree().")
        if self.is_tree and any(w != 2**depth for depth, w in enumerate(widths)):
            raise InputError("A tree's layers double in width. Use Skeleton.tree(depth).")

    @classmethod
    def layered(cls, widths: str | Sequence[int]) -> Skeleton:
        """Layers such as ``"1-2-4-4-4"``, whose arcs may go to any node of the next layer."""
        if isinstance(widths, str | Integral):
            if not re.fullmatch(r"\s*[0-9]{1,9}(\s*-\s*[0-9]{1,9})*\s*", str(widths)):
                raise InputError(
                    f"Malformed skeleton {widths!r}. "
                    "Give the layers' widths joined by dashes, as in 1-2-4-4-4."
                )
            widths = [int(width) for width in str(widths).split("-")]
        return cls(tuple(widths))

    @classmethod
    def from_text(cls, text: str) -> Skeleton:
        """The widths of layers, or "tree" for a tree of any depth."""
        return cls.tree() if text.strip().lower() == "tree" else cls.layered(text)

    @classmethod
    def tree(cls, depth: int | None = None) -> Skeleton:
        """
        A binary tree with `depth` layers of splits; node u's children are 2u+1 and 2u+2.

        Without a depth it holds trees of any depth, and nodes need a `split_cost` or a budget.
        """
        if depth is None:
            return cls(cls.tree(MAX_DEPTH).widths, is_tree=True, is_unlimited=True)
        if isinstance(depth, bool) or not isinstance(depth, Integral) or not 0 < depth <= MAX_DEPTH:
            raise InputError(f"Depth must be a whole number from 1 to {MAX_DEPTH}, not {depth!r}.")
        return cls(tuple(2**layer for layer in range(depth)), is_tree=True)

    @property
    def depth(self) -> int:
        """The number of layers."""
        return len(self.widths)

    @cached_property
    def nodes(self) -> range:
        """The internal nodes."""
        return range(sum(self.widths))

    @cached_property
    def layers(self) -> tuple[range, ...]:
        """The nodes of each layer."""
        return tuple(range(end - w, end) for w, end in zip(self.widths, accumulate(self.widths)))

    @cached_property
    def layer_of(self) -> tuple[int, ...]:
        """Each node's layer."""
        return tuple(layer for layer, width in enumerate(self.widths) for _ in range(width))

    def children(self, u: int, side: int) -> range:
        """The internal nodes at which this side of node `u` may point."""
        below = self.layer_of[u] + 1
        if below == self.depth:
            return range(0)
        return range(2 * u + 1 + side, 2 * u + 2 + side) if self.is_tree else self.layers[below]

    def parents(self, v: int) -> list[tuple[int, int]]:
        """The (node, side) pairs that may point at node `v`."""
        if v == 0:
            return []
        if self.is_tree:
            return [divmod(v - 1, 2)]
        return [(u, side) for u in self.layers[self.layer_of[v] - 1] for side in (0, 1)]

    def require_depth(self, who: str) -> None:
        """Refuse a tree of any depth, on behalf of something that needs places for all nodes."""
        if self.is_unlimited:
            raise InputError(f"{who} needs a limit on the depth. Use Skeleton.tree(depth).")

    def __str__(self) -> str:
        if self.is_unlimited:
            return "tree of any depth"
        return f"tree of depth {self.depth}" if self.is_tree else "-".join(map(str, self.widths))

    def __repr__(self) -> str:
        if self.is_tree:
            return f"Skeleton.tree({'' if self.is_unlimited else self.depth})"
        return f"Skeleton.layered('{self}')"
