"""A run: the parts of the data, and the steps that the library reported on them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from formulations.core import Diagram, Problem
from oddmodels.config import Config
from oddmodels.data import Dataset, thesis_split
from oddmodels.explorer.settings import Setup
from oddmodels.plotting.layout.places import Layout, lay_out_together
from warmstart.budget import Budget

PARTS = ("training", "validation", "test")


@dataclass(frozen=True)
class Moment:
    """
    One step of the timeline.

    Attributes
    ----------
    kind, text, diagram, nodes, figures
        As in the construction's `Step`. The diagram carries its training counts.
    phase
        "construction", "search" or "solve".
    config
        Reproduces the last step of the phase.
    """

    kind: str
    text: str
    diagram: Diagram
    phase: str
    config: Config
    nodes: tuple[int, ...] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Run:
    """Immutable, so that requests may read one while a solve makes the next."""

    setup: Setup
    title: str
    dataset: Dataset
    parts: Mapping[str, np.ndarray]
    problem: Problem
    moments: tuple[Moment, ...]

    @classmethod
    def construct(
        cls,
        setup: Setup,
        title: str,
        dataset: Dataset,
        announce: Callable[[str], None],
        cancelled: Callable[[], bool],
    ) -> Run:
        """Split the data as the thesis does, and record the construction on the training part."""
        parts = dict(zip(PARTS, thesis_split(len(dataset.y), setup.seed)))
        config, rows = setup.construction_config(), parts["training"]
        X, y = dataset.X.iloc[rows], np.asarray(dataset.y)[rows]
        problem = Problem(X, y, **config.problem_settings())
        setup.construction.prepare(problem, announce)
        budget = Budget(iterations=setup.restarts, cancelled=cancelled)
        steps = setup.construction.record(problem, budget, setup.seed).steps
        moments = tuple(
            Moment(
                s.kind,
                s.text,
                problem.with_counts(s.diagram),
                "construction",
                config,
                s.nodes,
                s.figures,
            )
            for s in steps
        )
        return cls(setup, title, dataset, parts, problem, moments)

    def extended(self, moments: Sequence[Moment]) -> Run:
        """This run with more steps."""
        return replace(self, moments=(*self.moments, *moments))

    @cached_property
    def layout(self) -> Layout:
        """One layout for all steps. It favours the diagrams that end a phase."""
        configs = [moment.config for moment in self.moments]
        last = [now is not then for now, then in zip(configs, [*configs[1:], None])]
        weights = [1.0 if is_last else 0.5 / len(last) for is_last in last]
        weights[-1] = 2.0
        return lay_out_together([moment.diagram for moment in self.moments], weights)

    def accuracies(self, diagram: Diagram) -> dict[str, float | None]:
        """The accuracy on each part; None for a part with no rows."""
        right = diagram.predict(self.dataset.X).astype(object) == np.asarray(self.dataset.y, object)
        return {
            name: float(right[rows].mean()) if len(rows) else None
            for name, rows in self.parts.items()
        }

    def changes(self, step: int) -> tuple[set[int], set[tuple[int, int]]]:
        """The nodes, and the (node, side) pairs, that a step is about. Removed nodes count."""
        moment = self.moments[step]
        now, before = moment.diagram.nodes, self.moments[step - 1].diagram.nodes if step else {}
        nodes = {u for u in now if u not in before or now[u].split != before[u].split}
        arcs = {
            (u, side)
            for u in now
            for side in (0, 1)
            if u not in before or now[u].targets[side] != before[u].targets[side]
        }
        # A merge or a pure flow may leave its arcs at the leaf they had, so only the text has them.
        named = re.findall(r"(negative|positive) arc of node (\d+)", moment.text)
        arcs |= {(int(u), int(side == "positive")) for side, u in named}
        return nodes | set(moment.nodes) | (before.keys() - now.keys()), arcs
