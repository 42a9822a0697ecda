"""Sorting each feature once, and finding identical rows."""

import gc
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from oddmodels.core.ranks import Ranks, identical_rows

close = st.integers(-3, 3).map(lambda steps: 1 + steps * 2.0**-52)
values = close | close.map(np.negative) | st.floats(allow_nan=False, allow_infinity=False)
matrices = arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=values)


@given(matrices, st.sampled_from([1, 500]))
def test_any_finite_values_are_ordered_and_their_ties_found(X, copies):
    X = np.tile(X, (copies, 1))
    ranks = Ranks(X)
    for j, column in enumerate(X.T):
        expected = np.sort(column)
        distinct, dense = np.unique(column, return_inverse=True)
        assert (np.sort(ranks.order[j]) == np.arange(len(X))).all()
        assert (column[ranks.order[j]] == expected).all()
        assert (ranks.first[j] == np.searchsorted(expected, expected)).all()
        assert (ranks.values(j) == distinct).all() and ranks.top[j] == len(distinct) - 1
        assert (ranks.rank[:, j] == dense).all()


def test_a_read_only_matrix_is_sorted_once_and_its_table_goes_with_it():
    X = np.eye(3)
    assert Ranks(X).order is not Ranks(X).order
    X.flags.writeable = False
    order = weakref.ref(Ranks(X).order)
    assert Ranks(X).order is order()
    del X
    gc.collect()
    assert order() is None


def test_sorting_that_was_stopped_goes_on_where_it_left_off():
    X = np.random.default_rng(0).random((30_000, 4))
    X.flags.writeable = False
    allowed = iter(range(3))
    with pytest.raises(StopIteration):
        Ranks(X, lambda effort: next(allowed))
    pieces = []
    assert (Ranks(X, pieces.append).order == X.argsort(axis=0).T).all()
    assert len(pieces) == 1


@given(matrices, st.integers(0, 9))
def test_identical_rows_are_grouped_under_their_first(X, seed):
    X = np.vstack([X, -X, 0 * X])[np.random.default_rng(seed).integers(3 * len(X), size=20)]
    first, group = identical_rows(X)
    leaders = [X.tolist().index(row) for row in X.tolist()]
    assert first.tolist() == sorted(set(leaders))
    assert first[group].tolist() == leaders
