from tests.cases import solver  # noqa: F401
