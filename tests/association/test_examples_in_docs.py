import doctest
from pathlib import Path

import pytest

from shoal.association import baskets
from shoal.association.itemsets import frequent
from shoal.association.rules import positive


@pytest.mark.parametrize("module", [baskets, frequent, positive])
def test_docstring_examples_hold(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_the_examples_in_the_manual_hold():
    page = Path(__file__).parents[2] / "docs/rules.md"
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 0
    assert outcome.failed == 0
