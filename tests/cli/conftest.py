import pytest

from oddmodels.cli import main


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run the command in an empty folder, and give its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capfd.readouterr()
        code = main([str(word) for word in words])
        return code, *capfd.readouterr()

    return run
