"""The part of a problem that its rules and its objective are compiled for."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from oddmodels.core.costs import LargeOffset
from oddmodels.core.diagram import Diagram
from oddmodels.core.losses import LossFunction
from oddmodels.core.node import Leaf, Node, Target
from oddmodels.core.samples import Samples
from oddmodels.core.skeleton import Skeleton


class Instance(Samples):
    """Samples with a skeleton and default costs. `Problem` sets the fields, and describes them."""

    skeleton: Skeleton
    default_cost: np.ndarray
    large_offset: LargeOffset | None = None
    loss: LossFunction | None = None

    def diagram(self, nodes: Mapping[int, Node], root: Target = 0) -> Diagram:
        """A diagram over this problem's features and classes."""
        return Diagram(nodes, self.classes, self.schema, root, task=self.task)

    def constant(self, index: int) -> Diagram:
        """The bare leaf that predicts ``classes[index]``."""
        return self.diagram({}, Leaf(index))
