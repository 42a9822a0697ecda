"""A run: its settings, its data, and the steps that the library reported on them."""

from __future__ import annotations

import re
import secrets
import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.tables.weights import given_weights
from oddmodels.data import Dataset, thesis_split
from oddmodels.errors import InputError
from oddmodels.explorer.settings import Draft, Setup
from oddmodels.options.config import Config
from oddmodels.plotting.layout.places import Layout, lay_out_together
from oddmodels.tasks.fitting import build_problem
from warmstart.budget import Budget

PARTS = ("training", "validation", "test")
_LISTENING = threading.Lock()  # all threads share the state of `warnings`


def parts_of(dataset: Dataset, seed: int) -> dict[str, np.ndarray]:
    """The positions of the samples for training, validation and test."""
    if len(dataset.y) == 1:
        raise InputError(
            f"{dataset.name} has only one sample, and the explorer trains on half of the samples. "
            "Give at least two."
        )
    return dict(zip(PARTS, thesis_split(len(dataset.y), seed)))


@dataclass(frozen=True)
class Moment:
    """
    One step of the timeline.

    Attributes
    ----------
    kind, text, diagram, nodes, figures
        As in the construction's `Step`. The diagram carries its training counts. It is None in
        the last step of a search or a solve that found none.
    phase
        "construction", "search" or "solve".
    config
        Reproduces the last step of the phase.
    """

    kind: str
    text: str
    diagram: Diagram | None
    phase: str
    config: Config
    nodes: tuple[int, ...] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Timeline:
    """
    What the page calls a run. It is immutable, and holds all that showing or continuing it needs.

    Its steps are those of a construction, and then those of at most one search or solve.

    Attributes
    ----------
    session
        Runs of one session are listed together. A run inherits it from the run it was made beside.
    version
        That of the data's source when it was read.
    doubts
        The warnings that stating the problem raised.
    key
        Names it in an address.
    """

    session: str
    draft: Draft
    setup: Setup
    dataset: Dataset
    version: object
    parts: Mapping[str, np.ndarray]
    problem: Problem
    doubts: tuple[str, ...]
    moments: tuple[Moment, ...]
    key: str = field(default_factory=lambda: secrets.token_hex(8))

    @classmethod
    def construct(
        cls,
        session: str,
        draft: Draft,
        dataset: Dataset,
        version: object,
        cancelled: Callable[[], bool],
    ) -> Timeline:
        """Split the data as the thesis does, and record the construction on the training part."""
        setup = Setup.parse(draft)
        config = setup.config("construction", draft)
        seed = config.seed
        parts = parts_of(dataset, seed)
        with _LISTENING, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            problem = build_problem(dataset, config, parts["training"])
        doubts = tuple(f"Warning: {w.message}" for w in caught if w.category is UserWarning)

        def record(problem: Problem) -> tuple[Any, ...]:
            budget = Budget(iterations=setup.restarts, cancelled=cancelled)
            return setup.construction.record(problem, budget, seed).steps

        # If no construction meets the rules, one that breaks them still gives a run to search from.
        steps = record(problem) or record(problem.replace(rules=()))
        counted = problem.with_counts
        moments = tuple(
            Moment(s.kind, s.text, counted(s.diagram), "construction", config, s.nodes, s.figures)
            for s in steps
        )
        return cls(session, draft, setup, dataset, version, parts, problem, doubts, moments)

    def fork(self, draft: Draft) -> Timeline:
        """A new run with the same construction, for a search or a solve to continue."""
        moments = self.moments[: self.constructed + 1]
        return replace(self, draft=draft, moments=moments, key=secrets.token_hex(8))

    @cached_property
    def constructed(self) -> int:
        """The last step of the construction."""
        return sum(moment.phase == "construction" for moment in self.moments) - 1

    @property
    def last(self) -> int:
        """The step to open at, which is the run's own outcome."""
        return len(self.moments) - 1

    @cached_property
    def construction_worth(self) -> float:
        """The objective of the construction, or infinity if it breaks a rule."""
        diagram = self.moments[self.constructed].diagram
        assert diagram is not None
        return self.problem.objective(diagram) if self.problem.meets_rules(diagram) else np.inf

    @cached_property
    def layout(self) -> Layout:
        """One layout for all steps. It favours the diagrams that end a phase."""
        favoured, others = {self.constructed: 1.0, self.last: 2.0}, 0.5 / len(self.moments)
        drawn = {i: m.diagram for i, m in enumerate(self.moments) if m.diagram is not None}
        return lay_out_together([*drawn.values()], [favoured.get(i, others) for i in drawn])

    def accuracies(self, diagram: Diagram) -> dict[str, float | None]:
        """The accuracy on each part, by the samples' weights; None for an empty part."""
        right = diagram.predict(self.dataset.X).astype(object) == np.asarray(self.dataset.y, object)
        w = given_weights(self.dataset.weights, len(right))
        return {
            name: float(np.average(right[rows], weights=w[rows])) if w[rows].any() else None
            for name, rows in self.parts.items()
        }

    def changes(self, step: int) -> tuple[set[int], set[tuple[int, int]]]:
        """The nodes, and the (node, side) pairs, that a step is about. Removed nodes count."""
        moment = self.moments[step]
        earlier = self.moments[step - 1].diagram if step else None
        now, before = (diagram.nodes if diagram else {} for diagram in (moment.diagram, earlier))
        nodes = {u for u in now if u not in before or now[u].split != before[u].split}
        arcs = {
            (u, side)
            for u in now
            for side in (0, 1)
            if u not in before or now[u].targets[side] != before[u].targets[side]
        }
        # A merge or a pure flow may leave its arcs at the leaf they had, so only the text has them.
        named = re.findall(r'"(no|yes)" arc of node (\d+)', moment.text)
        arcs |= {(int(u), int(side == "yes")) for side, u in named}
        return nodes | set(moment.nodes) | (before.keys() - now.keys()), arcs
