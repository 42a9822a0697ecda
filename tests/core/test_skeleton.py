import pytest

from oddmodels import InputError, Skeleton


def test_layered_and_tree_differ_at_the_same_widths():
    layered, tree = Skeleton.layered("1-2-4"), Skeleton.tree(3)
    assert layered.widths == tree.widths
    assert list(layered.children(1, 0)) == [3, 4, 5, 6]
    assert list(tree.children(1, 1)) == [4]
    assert list(tree.children(3, 0)) == []


@pytest.mark.parametrize("skeleton", [Skeleton.layered("1-2-4-3"), Skeleton.tree(3)])
def test_parents_invert_children(skeleton):
    down = {(u, s, v) for u in skeleton.nodes for s in (0, 1) for v in skeleton.children(u, s)}
    assert down == {(u, s, v) for v in skeleton.nodes for u, s in skeleton.parents(v)}


@pytest.mark.parametrize("text", ["", "1--2", "1-x", "2-4", "1-0", "1,2", "1-2-", "1-9999", "-1"])
def test_a_malformed_skeleton_is_refused(text):
    with pytest.raises(InputError, match="(?i)skeleton"):
        Skeleton.layered(text)


@pytest.mark.parametrize("depth", [0, -1, 1.5, 13, True, 10**9])
def test_a_bad_depth_is_refused(depth):
    with pytest.raises(InputError, match="from 1 to 12"):
        Skeleton.tree(depth)
