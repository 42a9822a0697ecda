"""The sets that need no download: three from scikit-learn, and four generated from their rules."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]

#: The robots of Thrun et al. (1991). A value's place in its list is its number in UCI's files.
_ROBOTS = {
    "head_shape": ["round", "square", "octagon"],
    "body_shape": ["round", "square", "octagon"],
    "is_smiling": ["yes", "no"],
    "holding": ["sword", "balloon", "flag"],
    "jacket_colour": ["red", "yellow", "green", "blue"],
    "has_tie": ["yes", "no"],
}


def _from_scikit_learn(name: str, target: str) -> pd.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    table = bunch.data.rename(columns=str)
    return table.assign(**{target: bunch.target_names[bunch.target].tolist()})


def _tic_tac_toe() -> pd.DataFrame:
    """Every board on which a game can end when x starts. The class is whether x has won."""
    import pandas as pd

    def has_won(board: str, player: str) -> bool:
        return any(board[a] == board[b] == board[c] == player for a, b, c in _LINES)

    playing, ended = {"b" * 9}, set()
    for player in "xoxoxoxox":
        moved = {b[:i] + player + b[i + 1 :] for b in playing for i in range(9) if b[i] == "b"}
        ended |= {board for board in moved if has_won(board, player) or "b" not in board}
        playing = moved - ended

    marks = {"x": "x", "o": "o", "b": "blank"}
    squares = itertools.product(("top", "middle", "bottom"), ("left", "middle", "right"))
    rows = [
        [*(marks[mark] for mark in board), "positive" if has_won(board, "x") else "negative"]
        for board in sorted(ended, reverse=True)
    ]
    return pd.DataFrame(rows, columns=[*map("_".join, squares), "class"])


def _monks(concept: Callable[[Any], Any]) -> pd.DataFrame:
    """All 432 robots, labelled by a concept, without noise."""
    import pandas as pd

    robots = pd.DataFrame(itertools.product(*_ROBOTS.values()), columns=list(_ROBOTS))
    return robots.assign(**{"class": concept(robots).map({True: "positive", False: "negative"})})


def _monks_1(robots: Any) -> Any:
    return (robots.head_shape == robots.body_shape) | (robots.jacket_colour == "red")


def _monks_2(robots: Any) -> Any:
    return sum((robots[name] == values[0]).astype(int) for name, values in _ROBOTS.items()) == 2


def _monks_3(robots: Any) -> Any:
    green_with_sword = (robots.jacket_colour == "green") & (robots.holding == "sword")
    return green_with_sword | ((robots.jacket_colour != "blue") & (robots.body_shape != "octagon"))


#: Each makes a table whose last column is the target.
BUNDLED: dict[str, Callable[[], pd.DataFrame]] = {
    "iris": partial(_from_scikit_learn, "iris", "species"),
    "wine": partial(_from_scikit_learn, "wine", "cultivar"),
    "breast-cancer": partial(_from_scikit_learn, "breast_cancer", "diagnosis"),
    "tic-tac-toe": _tic_tac_toe,
    "monks-1": partial(_monks, _monks_1),
    "monks-2": partial(_monks, _monks_2),
    "monks-3": partial(_monks, _monks_3),
}
