"""Running out of memory ends a solve with its best diagram and a valid bound."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import pytest

import oddmodels as om
from oddmodels.runtime import memory
from oddmodels.solving import step
from tests.needs import need_solver
from tests.runtime.capped import SOLVERS
from tests.truth import as_problem, faults, random_case

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def run_capped(engine, when, megabytes, seconds=120):
    """The outcome of a solve in a real process, once it is seen to be true."""
    command = [sys.executable, "-m", "tests.runtime.capped", engine, when, megabytes, seconds]
    root = Path(__file__).parents[2]
    done = subprocess.run(list(map(str, command)), cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcome = json.loads(done.stdout)
    assert outcome["objective"] == pytest.approx(outcome["worth"])
    if engine != "near":
        assert outcome["status"] == "feasible"
        assert 0 <= (outcome["bound"] or 0) < min(outcome["planted"], outcome["objective"])
    return outcome


@on_linux
@pytest.mark.parametrize(
    "engine",
    ["exact", *map(slow, ("ruled", "squared", "near", "search", "oblique", "build", *SOLVERS))],
)
def test_an_engine_that_meets_the_cap_loses_nothing(engine):
    if engine in SOLVERS:
        need_solver(engine)
    outcome = run_capped(engine, "during", 0 if engine in SOLVERS else 5)
    before = outcome["before"]
    assert before["reached"]
    assert outcome["stop"] == "too_large"
    assert outcome["objective"] <= before.get("objective", 1)
    assert outcome["objective"] < 1.1 * outcome["planted"]
    if engine != "near":
        assert outcome["bound"] is not None
        assert outcome["bound"] >= (before["bound"] or 0)
        assert "memory" in " ".join(outcome["notes"]).lower()


@on_linux
@pytest.mark.parametrize("engine", ["exact", "search", "near"])
def test_with_no_room_for_any_library_the_searches_still_run(engine):
    outcome = run_capped(engine, "cold", 100, seconds=2)
    assert outcome["stop"] in ("too_large", "time_limit")
    assert outcome["objective"] < 1.1 * outcome["planted"]


@on_linux
def test_with_no_room_for_a_solver_it_is_not_said_to_be_missing():
    assert run_capped("squared", "cold", 5)["stop"] == "too_large"


@pytest.mark.slow
@pytest.mark.parametrize("rules", [0, 1])
def test_the_result_is_true_wherever_memory_runs_out(monkeypatch, rules):
    """A cap cannot be aimed inside a solve that is small enough for brute force, but this can."""

    def failing(spend):
        def spend_or_fail(effort):
            spend(effort)
            if next(calls) >= last:
                raise MemoryError

        return spend_or_fail

    monkeypatch.setattr(step, "watching_memory", failing)
    cut_short = 0
    for seed, last in itertools.product(range(12), (0, 2, 5, 12)):  # noqa: B007
        case, calls = random_case(seed, rules=rules), itertools.count()
        result = om.solve(as_problem(case), time_limit=600)
        assert not faults(case, result)
        if result.status in ("feasible", "unknown"):
            assert result.stop_reason == "too_large"
            cut_short += 1
    assert cut_short >= 5


def test_the_limit_of_a_container_counts_without_its_cached_files(tmp_path):
    job = tmp_path / "batch" / "job"
    job.mkdir(parents=True)
    (tmp_path / "cgroup").write_text("0::/batch/job\n")
    (job / "memory.max").write_text("max\n")
    for name, text in {"max": "1000", "current": "900", "stat": "inactive_file 250"}.items():
        (job.parent / f"memory.{name}").write_text(text)
    (files,) = memory._limited_cgroups(tmp_path / "cgroup", tmp_path)
    assert memory._left_in_cgroup(*files) == 350


def test_other_errors_are_not_taken_for_a_lack_of_memory():
    assert memory.is_out_of_memory(RuntimeError("can't start new thread"))
    assert memory.is_out_of_memory(ImportError("lib.so: failed to map segment from shared object"))
    assert not memory.is_out_of_memory(ValueError("Unknown feature 'memory'."))
