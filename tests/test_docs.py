"""The Python examples in the manual and in docstrings give what they show."""

import doctest
import importlib
from pathlib import Path

import pytest

import shoal

ROOT = Path(__file__).parents[1]
PACKAGE = Path(shoal.__file__).parent


def with_examples(paths):
    return [path for path in sorted(paths) if ">>> " in path.read_text("utf-8")]


@pytest.mark.parametrize(
    "page", with_examples([ROOT / "README.md", *ROOT.glob("docs/*.md")]), ids=lambda page: page.name
)
def test_page(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted > failed == 0


@pytest.mark.parametrize("source", with_examples(PACKAGE.rglob("*.py")), ids=lambda path: path.stem)
def test_docstrings(source):
    name = ".".join(source.relative_to(PACKAGE.parent).with_suffix("").parts)
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted > failed == 0


@pytest.mark.parametrize("name", shoal.__all__)
def test_every_public_name_loads_and_is_documented(name):
    assert getattr(shoal, name).__doc__
