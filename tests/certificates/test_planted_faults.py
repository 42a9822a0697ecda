"""With a fault planted in the exact search's bounds, its false proofs get no certificate."""

import dataclasses

import numpy as np
import pytest

import oddmodels as om
from oddmodels.exact import layers, search
from oddmodels.exact.class_table import ClassTable
from tests.truth import as_problem, random_case, truth


def too_few_leaves(monkeypatch):
    """The bound by leaves takes k nodes to predict k classes, and not k + 1."""
    right = ClassTable.bounds_by_size
    monkeypatch.setattr(ClassTable, "bounds_by_size", lambda t: np.r_[right(t)[:1], right(t)])


def cutoff_too_low(monkeypatch):
    """The search prunes whatever comes within one error of its cutoff, and claims the cutoff."""
    right = search.ExactSearch.search_untraced

    def faulty(self, nodes, cutoff, take, **options):
        error = 1 / len(self.problem.X)
        bound = right(self, nodes, lambda: cutoff() - error, take, **options)
        return bound and bound + error

    monkeypatch.setattr(search.ExactSearch, "search_untraced", faulty)


def too_little_room(monkeypatch):
    """Bounds below a node forget that it can reach more than two nodes."""

    def faulty(skeleton):
        right = layers.layers_of(skeleton)
        return dataclasses.replace(right, reach=np.minimum(right.reach, 2))

    monkeypatch.setattr(search, "layers_of", faulty)


@pytest.mark.parametrize("plant", [too_few_leaves, cutoff_too_low, too_little_room])
def test_a_false_proof_fails_to_certify(plant, monkeypatch, tmp_path):
    plant(monkeypatch)
    false_proofs, path = 0, tmp_path / "proof.cert"
    for seed in range(40):
        case = random_case(seed, skeletons=(2, "1-2", "1-2-1"))
        problem = as_problem(case)
        result = om.solve(problem, start=problem.constant(0), time_limit=600)
        if result.status == "optimal" and result.objective > truth(case).optimum + 1e-6:
            false_proofs += 1
            with pytest.raises(om.OddError, match="is false for this problem") as error:
                om.certify(problem, result, path)
            assert f"objective {truth(case).optimum:.6g}" in str(error.value) and not path.exists()
    assert false_proofs >= 3
