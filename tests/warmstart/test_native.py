"""What the native annealer and builder refuse, and how their set-up is stopped."""

from dataclasses import replace

import pytest

from oddmodels.core.ranks import Ranks
from oddmodels.native import annealing, construction
from oddmodels.runtime.effort import Stopped, unmetered
from tests.warmstart.problems import noisy_problem
from warmstart.construction import Construction
from warmstart.construction.data import construction_data
from warmstart.search.data import search_data
from warmstart.search.threshold_rules import threshold_rules

PROBLEM = noisy_problem(100, 3)


def test_arrays_of_the_wrong_size_are_refused():
    ranks, others = Ranks(PROBLEM.X), Ranks(PROBLEM.X[:50])
    with pytest.raises(ValueError, match="size"):
        annealing.SplitTable(search_data(PROBLEM, others), 8, unmetered)
    data = construction_data(PROBLEM, ranks)
    with pytest.raises(ValueError, match="size"):
        construction.Builder(replace(data, xlogx=data.xlogx[:-1]), Construction(), 0)


@pytest.mark.parametrize(("feature", "cut", "target"), [(3, 1, 0), (0, 101, 0), (0, 1, 99)])
def test_a_diagram_of_another_problem_is_refused(feature, cut, target):
    table = annealing.SplitTable(search_data(PROBLEM, Ranks(PROBLEM.X)), 8, unmetered)
    nodes = [annealing.Node(0, 0, [3, 0], 0), annealing.Node(feature, cut, [target, 1], 0)]
    thresholds = threshold_rules(PROBLEM, Ranks(PROBLEM.X))
    with pytest.raises(ValueError, match="does not belong"):
        annealing.Annealer(table, None, thresholds, 0).begin_round(
            annealing.Snapshot(nodes), annealing.Schedule(1.0, 1.0, 0.0, 0.0, 0.0)
        )


def test_tabulating_can_be_stopped():
    def spend(work):
        raise Stopped

    with pytest.raises(Stopped):
        annealing.SplitTable(search_data(PROBLEM, Ranks(PROBLEM.X)), 8, spend)
