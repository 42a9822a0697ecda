import pytest

from oddmodels.exact import table


@pytest.fixture(params=["pairs", "sweep"])
def either_method(request, monkeypatch):
    """Small whole costs go to the pair counts. This sends them to the sweep as well."""
    if request.param == "sweep":
        monkeypatch.setattr(table, "_FEW_SPLITS", -1)
