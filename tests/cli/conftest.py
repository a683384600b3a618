from pathlib import Path

import pytest
from typer.testing import CliRunner

from shoal.cli.app import app


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def shoal(tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
