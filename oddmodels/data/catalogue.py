"""Finding a data set from its name or path."""

from __future__ import annotations

import difflib
import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from oddmodels.data.dataset import Dataset, warn_of
from oddmodels.data.dnf import check_sizes, random_dnf
from oddmodels.data.named import published
from oddmodels.data.named.bundled import BUNDLED
from oddmodels.errors import InputError, unknown

_GROUPS = {"bundled": list(BUNDLED), **published.NAMES}
_DNF = re.compile(r"dnf/(\d{1,9})-(\d{1,9})-(\d{1,9})(?:-(\d{1,18}))?")


def dataset_names(group: str | None = None) -> list[str]:
    """The names in the group ``"bundled"``, ``"uci"`` or ``"soct"``, or in all three."""
    if group is None:
        return [name for names in _GROUPS.values() for name in names]
    if group not in _GROUPS:
        raise InputError(unknown("group of data sets", group, _GROUPS))
    return list(_GROUPS[group])


def is_named(source: object) -> bool:
    """Whether this is a set's name. A name wins over a file, which ``./iris`` still reaches."""
    return isinstance(source, str) and (source in dataset_names() or bool(_DNF.fullmatch(source)))


def check_dataset(name: str | os.PathLike[str], *, folder: published.Folder = None) -> None:
    """Raise an `InputError` unless this names a data set or a file. Nothing is read or fetched."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"Give the name of a data set or a path, not {type(name).__name__}.")
    text = os.fspath(name)
    if is_named(name):
        if sizes := _DNF.fullmatch(text):
            check_sizes(*map(int, sizes.groups()[:3]))
        elif text not in BUNDLED:
            published.local_file(text, folder)
        return
    if os.path.exists(os.path.expanduser(text)) and not os.path.isdir(os.path.expanduser(text)):
        return
    if text.startswith("dnf/"):
        raise InputError(
            f"Malformed name {text!r}. Write dnf/VARIABLES-TERMS-LITERALS[-SEED], as in dnf/16-4-6."
        )
    if os.path.isdir(text):
        raise InputError(f"{text} is a folder. Give one of the files in it.")
    try:
        beside = [str(path) for path in Path(text).parent.iterdir()]
    except (OSError, ValueError):
        beside = []
    nearest = difflib.get_close_matches(text, dataset_names() + beside[:2000], n=1)
    raise InputError(
        f"There is no file or data set {text!r}."
        + "".join(f" Did you mean {match!r}?" for match in nearest)
        + f" The sets are {', '.join(BUNDLED)}, uci/NAME, soct/NAME and dnf/D-S-K."
    )


def load_dataset(
    source: str | os.PathLike[str] | bytes,
    target: str | int | None = None,
    *,
    drop: Sequence[str | int] | str | None = None,
    folder: published.Folder = None,
    task: str | None = None,
    treatment: str | int | None = None,
    propensity: str | int | None = None,
    costs: Sequence[str | int] | str | None = None,
    weights: str | int | None = None,
    **reader_options: Any,
) -> Dataset:
    """
    Load a data set by name, or read a file and take its target column.

    Parameters
    ----------
    source
        One of `dataset_names`, ``dnf/<d>-<s>-<k>[-<seed>]``, a path, or a file's bytes.
    target
        The labels' column, by name or by position from 0. The default is the last.
    drop
        Columns to leave out, by name or position.
    folder
        Read ``uci/`` and ``soct/`` sets from here and download nothing. The default is the
        environment variable ODDMODELS_DATA.
    task
        "classes", "decisions" or "values". For the last two, the target is read as numbers. The
        default is "decisions" with `treatment` or `costs`, and otherwise "classes".
    treatment, propensity
        The column of the treatment that each row got, whose outcome is then the target; and that
        of its known chance.
    costs
        In place of a target: the columns with the cost of each decision.
    weights
        The column of the sample weights. Pass the data set's `weights` as `sample_weight`.
    **reader_options
        Those of `read_table`. Named sets need none.

    Warns
    -----
    UserWarning
        Of each warning in the notes, as when samples without a label were left out.
    """
    roles: dict[str, Any] = {
        "task": task,
        "treatment": treatment,
        "propensity": propensity,
        "costs": costs,
        "weights": weights,
    }
    dataset = read_dataset(
        source, target=target, drop=drop, folder=folder, **roles, **reader_options
    )
    warn_of(dataset.notes)
    if dataset.weights is not None and weights is None:
        warnings.warn("The samples have weights. Pass `.weights` as sample_weight.", stacklevel=2)
    return dataset


def read_dataset(
    source: str | os.PathLike[str] | bytes, folder: published.Folder = None, **settings: Any
) -> Dataset:
    """`load_dataset` without Python's warnings, for a caller that shows the notes."""
    from oddmodels.data.files.labelled import from_file, from_frame
    from oddmodels.data.files.options import ReaderOptions
    from oddmodels.data.files.roles import Roles

    roles = Roles(**{part.name: settings.pop(part.name, None) for part in fields(Roles)})
    options = ReaderOptions.given(**settings)
    if not isinstance(source, bytes):
        check_dataset(source, folder=folder)
    if not is_named(source):
        return from_file(source, roles, options)

    name = str(source)
    notes: tuple[str, ...] = ()
    if sizes := _DNF.fullmatch(name):
        variables, terms, literals, seed = map(int, sizes.groups("0"))
        drawn = random_dnf(variables, terms, literals, seed=seed)
        table, notes = drawn.X.assign(y=drawn.y), drawn.notes
    elif name in BUNDLED:
        table = BUNDLED[name]()
    else:
        table = published.load_published(name, folder)
    if name.startswith("uci/monks"):
        notes = (
            "Warning: the target of this published file is an attribute and not the class, so "
            f"it behaves as noise. The real problem is monks-{name[-1]}.",
        )
    dataset = from_frame(table, name, roles, options)
    return replace(dataset, notes=notes + dataset.notes)
