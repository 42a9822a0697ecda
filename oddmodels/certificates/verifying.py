"""`verify`: the checker, for data in any form that `Problem` takes."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from oddmodels.certificates import checker
from oddmodels.certificates.checker import Report
from oddmodels.core.tables.containers import as_column, as_frame, is_table
from oddmodels.core.tables.training import training_table
from oddmodels.core.tables.weights import given_weights
from oddmodels.errors import InputError


def verify(
    path: str | os.PathLike[str], X: Any, y: Any = None, sample_weight: Any = None
) -> Report:
    """
    Check a certificate against the training data, and report what it proves.

    The report has `optimal`, `objective` and `bound`, and `problem` says in words which problem
    they speak of. A certificate that is damaged, invalid or for other data raises an `InputError`.

    Parameters
    ----------
    path
        A file from `certify`.
    X, y
        As they were given to `Problem`. After `Problem.from_costs`, `y` is the costs, or None to
        accept those that the certificate lists.
    sample_weight
        The weights, or None to accept those that the certificate lists.
    """
    certificate = read_certificate(path)
    try:
        stated = certificate["problem"]
        X, left_out = _named_columns(X, [c["name"] for c in certificate["diagram"]["columns"]])
        weights = stated["weights"] if len(stated["weights"] or ()) == len(X) else None
        has_labels = "cost_matrix" in stated
    except (LookupError, TypeError) as error:
        raise InputError(f"The certificate is malformed: {error!r}.") from None
    if sample_weight is not None and not np.array_equal(
        given_weights(sample_weight, len(X)), given_weights(weights, len(X))
    ):
        raise InputError("These are not the certificate's weights. Give those of the training.")
    # The certificate's own encoding is not used, as it might hide a feature.
    features = training_table(X, weights).matrix
    is_costs = np.ndim(y) == 2 and not has_labels
    if is_costs and not np.array_equal(np.asarray(y, float), stated.get("sample_costs")):
        raise InputError("These are not the certificate's costs. Give those of the training.")
    labels = list(as_column(y)) if has_labels and y is not None else None
    try:
        report = checker.check(certificate, features, labels)
    except checker.CertificateError as error:
        raise InputError(str(error)) from None
    unused = f"\nThese columns are no part of the problem: {left_out}." if left_out else ""
    compared = "\nYour weights are those of the certificate." * bool(
        weights and sample_weight is not None
    )
    return report._replace(problem=report.problem + compared + unused)


def read_certificate(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The content of the file, or an `InputError`."""
    try:
        return checker.read(path)
    except checker.CertificateError as error:
        raise InputError(str(error)) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _named_columns(X: Any, names: list[str]) -> tuple[Any, list[str]]:
    """The columns of these names in their order, if the table has them all, and its other names."""
    if not is_table(X):
        return X, []
    X = as_frame(X)
    places = {str(name): j for j, name in enumerate(X.columns)}
    if not places.keys() >= set(names):
        return X, []
    return X.iloc[:, [places[name] for name in names]], [n for n in places if n not in names]
