import pytest

from oddmodels.exact import method


@pytest.fixture(params=["pairs", "sweep"])
def either_method(request, monkeypatch):
    """Small data goes to the pairs. This sends it to the sweep as well."""
    if request.param == "sweep":
        monkeypatch.setattr(method, "_FEW_SPLITS", -1)
