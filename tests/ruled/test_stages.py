"""How relaxations and enumerations share the work, and what an interruption leaves behind."""

import math

import pytest

from oddmodels import rules
from oddmodels.analysis.near.shortlist import Shortlist
from oddmodels.exact.ruled.enumeration import Enumeration
from oddmodels.exact.ruled.levels import Levels
from oddmodels.exact.ruled.multipliers import even_multipliers
from oddmodels.exact.ruled.search import RuledSearch
from oddmodels.exact.ruled.stages import HEAD_START, SLICES, Enumerations, Relaxations
from oddmodels.runtime.effort import Stopped, unmetered
from oddmodels.runtime.scheduler import Scheduler
from tests.cases import noise

STEP = HEAD_START / 100


def steps_taken(relaxing, enumerating, sizes):
    """The order of the steps, as "R1" or "E2". Enumerating a size settles it."""
    steps, settled = [], set()

    def work(letter, count):
        def settle(stage, spend):
            for _ in range(count):
                steps.append(f"{letter}{stage.start}")
                spend(STEP)
            if letter == "E":
                settled.update(stage)

        return settle

    stages = [range(size, size + 1) for size in sizes]
    relaxations = Relaxations(stages, work("R", relaxing), settled.issuperset, HEAD_START)
    enumerations = Enumerations(sizes, work("E", enumerating), settled.issuperset, relaxations)
    Scheduler([relaxations, enumerations], slices=SLICES).run()
    return steps


def test_easy_sizes_are_settled_in_order():
    assert steps_taken(1, 1, [1, 2, 4]) == ["R1", "E1", "R2", "E2", "R4", "E4"]


def test_a_long_relaxation_is_overtaken_by_the_enumeration_of_its_size():
    steps = steps_taken(10_000, 300, [1])
    assert steps.index("E1") == pytest.approx(100, abs=10)
    assert steps.count("R1") == pytest.approx(100 + 300 / 3, abs=15)


def test_relaxations_run_ahead_of_a_long_enumeration():
    steps = steps_taken(10, 500, [1, 2, 3])
    assert steps.index("R3") < 300 < steps.index("E2")


@pytest.fixture
def problem():
    return noise(40, "1-2-2", rules=[rules.min_support(3)])


def test_a_stopped_search_does_not_pass_for_a_finished_one(problem):
    search, work = RuledSearch(problem, Shortlist(problem, 0.01, 10)), []

    def spend(more):
        work.append(more)
        if sum(work) > 1e7:
            raise Stopped

    search.begin(unmetered)
    with pytest.raises(Stopped):
        search.finish(spend)
    assert search.lower[-1] < search.levels.level(5)


def test_an_enumeration_that_was_broken_off_can_be_run_again(problem):
    def objectives(breaks_at):
        pool, calls = Shortlist(problem, 0.03, 20), []
        levels = Levels(problem, pool)
        multipliers = even_multipliers(levels.constraints(0)[0])
        enumeration = Enumeration(levels, unmetered)

        def spend(work):
            calls.append(work)
            if len(calls) == breaks_at:
                raise MemoryError

        if breaks_at < math.inf:
            with pytest.raises(MemoryError):
                enumeration.run(3, lambda: multipliers, bool, spend)
        enumeration.run(3, lambda: multipliers, bool, spend)
        return [member.objective for member in pool.members]

    assert objectives(3) == pytest.approx(objectives(math.inf))
