"""A caller's wishes for the preparation of a table, checked against its columns."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from shoal.cluster.checks import real_number
from shoal.compute.parameters import one_of
from shoal.distance.coding import MIXED_METRICS
from shoal.errors import GREATEST_VALUE, InputError
from shoal.tables.columns import named_columns
from shoal.tables.table import Table

SCALES = ("auto", "standard", "range", "none")
MATCHING_METRICS = (*MIXED_METRICS, "jaccard")
"""These compare categories by their own definition."""

# Scaling would destroy the proportions, matches or distances that these metrics look at.
_UNSCALED_METRICS = ("cosine", "correlation", "hamming", "jaccard", "precomputed")
_USUAL_CLIP = 3.0
_GREATEST_WEIGHT = 1e6


class Note(NamedTuple):
    """Something that was done to the data, and the parameter of `segment` that changes it."""

    text: str
    parameter: str | None = None


class Recipe(NamedTuple):
    """The parameters of `segment`, with defaults settled and columns under the table's names."""

    candidates: list[str]
    named: set[str]
    """The columns that must be used, whatever they look like."""
    roles: dict[str, str]
    """How those are to be read, where the caller said."""
    metric: str
    scale: str
    log: list[str] | None
    clip: float
    fill: dict[str | None, Any]
    """By column. The key None stands for every other numeric one."""
    weights: dict[str, float]
    pca: float | None


def _names(table: Table, parameter: str, value: Any) -> list[str]:
    listed = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(isinstance(name, str | int) and not isinstance(name, bool) for name in listed):
        raise InputError(f"`{parameter}` must name columns, not {value!r}.")
    return list(dict.fromkeys(table.find(str(name)) for name in listed))


def _scale(table: Table, scale: str | None, metric: str, has_centres: bool) -> str:
    required = {"gower": "range", "precomputed": "none"}.get(metric)
    if scale is None:
        as_given = has_centres or table.array is not None or metric in _UNSCALED_METRICS
        return required or ("none" if as_given else "auto")
    if required not in (None, one_of("scale", scale, SCALES)):
        raise InputError(f"`scale` does not go with `metric={metric!r}`. Leave it out.")
    return scale


def _fill(table: Table, fill: Any) -> dict[str | None, Any]:
    given = fill if isinstance(fill, Mapping) else {None: fill}
    fills = {None if name is None else table.find(str(name)): how for name, how in given.items()}
    return {None: "median"} | fills


def checked_fill(how: Any) -> str | float:
    """Return "median", "mean" or a number."""
    if isinstance(how, str) and how in ("median", "mean"):
        return how
    try:
        if abs(number := float(how)) <= GREATEST_VALUE:
            return number
    except (TypeError, ValueError):
        pass
    raise InputError(f"`fill` must be median, mean or a number for numeric columns, not {how!r}.")


def _weights(table: Table, weights: Any) -> dict[str, float]:
    if not isinstance(weights, Mapping):
        raise InputError(f"`weights` must map columns to numbers, not {weights!r}.")
    found = {table.find(str(name)): real_number("weights", w) for name, w in weights.items()}
    if not all(0 < weight <= _GREATEST_WEIGHT for weight in found.values()):
        raise InputError(
            f"`weights` must be above 0 and at most {_GREATEST_WEIGHT:,.0f}. "
            "To give a column none, use `exclude`."
        )
    return found


def _pca(pca: Any, metric: str) -> float:
    if metric in (*MATCHING_METRICS, "precomputed"):
        raise InputError(f"`pca` does not go with `metric={metric!r}`. Leave one out.")
    amount = real_number("pca", pca)
    if not (0 < amount < 1 or (amount >= 1 and amount.is_integer())):
        raise InputError(
            "`pca` must be a number of components, or a share of the variance such as 0.9, "
            f"not {pca!r}."
        )
    return amount


def checked_recipe(
    table: Table,
    lists: Mapping[str, Any],
    *,
    metric: str,
    has_centres: bool,
    scale: str | None,
    log: Any,
    clip: Any,
    fill: Any,
    weights: Any,
    pca: Any,
) -> Recipe:
    """Check the arguments of `segment`. `lists` holds, by parameter, those that name columns."""
    names = {key: [] if it is None else _names(table, key, it) for key, it in lists.items()}
    roles: dict[str, str] = {}
    for parameter, role in ("text", "text"), ("categorical", "category"), ("numeric", "number"):
        for name in names[parameter]:
            if roles.setdefault(name, role) != role:
                raise InputError(
                    f"Column {name!r} can be only one of `text`, `categorical` and `numeric`."
                )
    added = [*roles, *names["include"]]
    if both := [name for name in added if name in names["exclude"]]:
        raise InputError(f"Column {both[0]!r} is asked for, but is also in `exclude`.")
    only = [*names["columns"], *added] if names["columns"] else None
    candidates = named_columns(table, only, names["exclude"])
    scale = _scale(table, scale, metric, has_centres)
    if weights and metric in MATCHING_METRICS:
        raise InputError(f"`weights` does not go with `metric={metric!r}`. Leave one out.")
    usual_log: list[str] | None
    usual_log, usual_clip = (None, _USUAL_CLIP) if scale == "auto" else ([], 0.0)
    return Recipe(
        candidates,
        set(candidates if only else added),
        roles,
        metric,
        scale,
        usual_log if log is None else _names(table, "log", () if log is False else log),
        usual_clip if clip is None else real_number("clip", 0 if clip is False else clip),
        _fill(table, fill),
        {} if weights is None else _weights(table, weights),
        None if pca is None else _pca(pca, metric),
    )
