"""Sorting each feature once."""

import gc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from warmstart import ranking

close = st.integers(-3, 3).map(lambda steps: 1 + steps * 2.0**-52)
values = close | close.map(np.negative) | st.floats(allow_nan=False, allow_infinity=False)


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=values),
    st.sampled_from([1, 500]),
)
def test_any_finite_values_are_ordered_and_their_ties_found(X, copies):
    X = np.tile(X, (copies, 1))
    ranked = ranking.rank(X, bool)
    for column, order, first in zip(X.T, ranked.order, ranked.first):
        expected = np.sort(column)
        assert sorted(order) == list(range(len(X)))
        assert (column[order] == expected).all()
        assert (first == np.searchsorted(expected, expected)).all()


def test_a_ranking_lives_as_long_as_its_matrix():
    X = np.eye(3)
    key = id(X)
    assert ranking.rank(X, bool) is ranking.rank(X, bool)
    del X
    gc.collect()
    assert key not in ranking._known
