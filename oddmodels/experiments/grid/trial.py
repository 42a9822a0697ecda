"""One run of a grid."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from oddmodels.errors import InputError
from oddmodels.experiments import keys
from oddmodels.experiments.grid.pieces import Piece
from oddmodels.experiments.grid.sources import Source


@dataclass(frozen=True, eq=False)
class Trial:
    """
    One point of a grid: all that a worker needs for a run, but for the rows.

    Attributes
    ----------
    key
        Changes with whatever can change the run's row.
    settings, pieces
        Its plain values, and the parts that may hold the user's code.
    whole
        The keys of the whole grid.
    earlier
        The run that release 0.1 made of the same config, if a default has changed since.
    """

    key: str
    method: str | None
    data: Source
    settings: dict[str, Any]
    pieces: dict[str, Piece]
    whole: Mapping[str, Any]
    earlier: Trial | None = None

    @property
    def config(self) -> dict[str, Any]:
        """All settings, with names in place of objects."""
        labels = {kind: piece.label for kind, piece in self.pieces.items()}
        return {"data": self.data.label} | self.settings | labels

    @property
    def columns(self) -> dict[str, Any]:
        """The run's place in the table."""
        plain = {
            keys.RENAMED.get(key, key): json.dumps(v) if isinstance(v, Mapping | list) else v
            for key, v in (self.config | {"method": self.method}).items()
        }
        return {column: plain.get(column) for column in keys.COLUMNS} | {"key": self.key}

    @property
    def approach(self) -> str:
        """A name shared by runs that should take about equally long."""
        return str(
            [
                self.method,
                self.settings["without"],
                *(piece.label for piece in self.pieces.values()),
            ]
        )

    @property
    def limit(self) -> float:
        """The seconds that the run may use."""
        return self.settings["time_limit"] * (1 + self.settings["lp_bound"])

    @property
    def kill_after(self) -> float:
        """The seconds after which it counts as hung."""
        # The margin covers a first run's imports.
        default = 2 * self.limit + 300 if math.isfinite(self.limit) else 3600
        return self.whole["kill_after"] or default


def key_of(data: Source, settings: Mapping[str, Any], pieces: Mapping[str, Piece]) -> str:
    """A run's identity. Defaults are left out, so that a new option keeps all earlier keys."""
    identity = {
        k: v for k, v in settings.items() if v != getattr(keys.AXES.get(k), "default", None)
    }
    identity |= {"repeat": settings["repeat"] or None, "data": data.key}
    identity |= {kind: piece.identity for kind, piece in pieces.items()}
    try:
        text = json.dumps(identity, sort_keys=True)
    except TypeError as error:
        raise InputError(f"Settings must be plain numbers or text: {error}.") from error
    return hashlib.sha256(text.encode()).hexdigest()[:20]
