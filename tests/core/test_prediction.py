import numpy as np
import pytest

from oddmodels.core import Diagram, Leaf, Node, Schema, Skeleton, Split, prediction


def random_diagram(rng, skeleton, oblique):
    def target(u, side):
        below = skeleton.children(u, side)
        return int(rng.choice(below)) if below and rng.random() < 0.85 else Leaf(rng.integers(3))

    def split():
        if rng.random() < 0.1:
            return Split.constant(rng.integers(2))
        if oblique:
            return Split.oblique(rng.integers(-2, 3, size=4), rng.integers(-3, 4))
        return Split.axis(rng.integers(4), rng.integers(1, 5))

    nodes = {u: Node(split(), target(u, 0), target(u, 1)) for u in skeleton.nodes}
    return Diagram(nodes, ("a", "b", "c"), Schema.numeric(4))


def walk(diagram, row):
    at = diagram.root
    while not isinstance(at, Leaf):
        split = diagram.nodes[at].split
        score = sum(w * row[j] for j, w in zip(split.features, split.weights))
        at = diagram.nodes[at].targets[int(score >= split.threshold)]
    return diagram.classes[at.index]


@pytest.mark.parametrize("oblique", [False, True])
@pytest.mark.parametrize(
    "skeleton", [Skeleton.layered("1-2-4-4-4"), Skeleton.tree(7), Skeleton.layered([1] + [3] * 300)]
)
def test_every_method_and_memory_layout_agrees_with_a_plain_walk(skeleton, oblique, monkeypatch):
    monkeypatch.setattr(prediction, "_BLOCK", 64)
    rng = np.random.default_rng(0)
    for _ in range(5):
        diagram = random_diagram(rng, skeleton, oblique)
        X = rng.integers(5, size=(129, 4)).astype(float)  # many values lie on a threshold
        expected = [walk(diagram, row) for row in X]
        for layout in (X, np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2]):
            assert diagram.predict(layout).tolist() == expected
        assert diagram.predict(X[:0]).shape == (0,)
