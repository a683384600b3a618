"""Letting a result remember the call that made it, so that its report can say how to repeat it."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from shoal.association.baskets import Baskets
from shoal.association.results import Result

_Arguments = ParamSpec("_Arguments")
_Found = TypeVar("_Found", bound=Result)


def recorded(miner: Callable[_Arguments, _Found]) -> Callable[_Arguments, _Found]:
    """Give the result of `miner` its `arguments`, and the `noun` and `source` of its baskets."""

    @wraps(miner)
    def mine(*given: _Arguments.args, **named: _Arguments.kwargs) -> _Found:
        found = miner(*given, **named)
        baskets = given[0] if given else named["baskets"]
        found.arguments = {name: value for name, value in named.items() if name != "baskets"}
        found.noun = "row" if isinstance(baskets, Baskets) and baskets.columns else "basket"
        found.source = baskets.path if isinstance(baskets, Baskets) else None
        return found

    return mine
