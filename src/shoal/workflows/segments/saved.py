"""A model as one JSON file. The manual describes the format, which later releases must open.

Field names are written out here, and never taken from the classes, so that no renaming changes it.
"""

import json
import math
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from shoal import __version__
from shoal.cluster.fuzzy import fit as fuzzy
from shoal.compute.arrays import Array
from shoal.compute.memory import in_words, require_memory
from shoal.distance.coding import MIXED_METRICS
from shoal.distance.objects import METRIC_NAMES
from shoal.errors import GREATEST_VALUE, InputError, TooLargeError
from shoal.tables.paths import FilePath, resolved, whole_file
from shoal.tables.wording import counted
from shoal.workflows.segments.categories import CATEGORY_ROLES, CategoryCoder
from shoal.workflows.segments.centres import check_may_save
from shoal.workflows.segments.fields import DamagedError, Fields
from shoal.workflows.segments.methods import METHODS
from shoal.workflows.segments.model import SegmentModel
from shoal.workflows.segments.numbers import NumberCoder
from shoal.workflows.segments.preparation import Coder, Preparation, Projection, VectorCoder
from shoal.workflows.segments.profiles import as_lists
from shoal.workflows.segments.sources import RFM_COLUMNS
from shoal.workflows.segments.words import TextCoder

FORMAT = "shoal-segments"
VERSION = 1

# A number takes at most 25 bytes, so whatever can be saved can be loaded.
_MOST_NUMBERS, _MOST_BYTES = 20_000_000, 600_000_000
# What JSON takes as Python's objects, at worst.
_BYTES_A_VALUE, _BYTES_A_LETTER = 90, 4
_FREE_SOME = "Free some, or check that it is the right file."

_KINDS = ("number", "date", "flag", "category", "code", "text", "vector")


def _column_fields(coder: Coder) -> dict[str, Any]:
    if isinstance(coder, NumberCoder):
        limits = [coder.low, coder.high] if coder.has_limits else None
        steps = {"fill": coder.fill, "knee": coder.knee, "limits": limits}
        return steps | {"offset": coder.offset, "factor": coder.factor}
    if isinstance(coder, CategoryCoder):
        features = {"marks": as_lists(coder.marks), "blanks": as_lists(coder.blanks)}
        return {"fill": coder.fill, "levels": coder.levels} | features
    if isinstance(coder, TextCoder):
        words = {"words": coder.words, "rarities": as_lists(coder.rarities)}
        return {"factor": coder.factor} | words | {"themes": as_lists(coder.themes)}
    return {"width": coder.width, "factor": coder.factor}


def _document(model: SegmentModel) -> dict[str, Any]:
    projection = model.preparation.projection
    return {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"shoal {__version__}",
        "method": model.method,
        "metric": model.metric,
        "p": model.p,
        "fuzziness": model.m,
        "agreement": model.agreement,
        "sizes": model.sizes.tolist(),
        "missing": list(dict.fromkeys(model.missing)),
        "rfm": None if model.rfm is None else {role: model.rfm.get(role) for role in RFM_COLUMNS},
        "array_width": model.array_width,
        "columns": [
            {"name": coder.name, "kind": coder.role, "profile": model.averages.get(coder.name)}
            | _column_fields(coder)
            for coder in model.preparation.coders
        ],
        "projection": projection
        and {"mean": as_lists(projection.mean), "axes": as_lists(projection.axes)},
        "owners": model.owners.tolist(),
        "centres": as_lists(model.centres),
    }


def _check_size(model: SegmentModel) -> None:
    coders, projection = model.preparation.coders, model.preparation.projection
    count = model.centres.size + model.k * len(coders) + (projection.axes.size if projection else 0)
    count += sum(coder.themes.size for coder in coders if isinstance(coder, TextCoder))
    if count > _MOST_NUMBERS:
        raise TooLargeError(
            f"The model has {count:,} numbers, and the limit for a file is {_MOST_NUMBERS:,}. "
            "Use fewer segments or columns, or `pca`."
        )


def write_model(
    model: SegmentModel, path: FilePath, inputs: Iterable[FilePath | None] = (), *, save_rows: bool
) -> None:
    """Write `model`, whole or not at all, with a line for each field."""
    check_may_save(model.method, model.metric, save_rows=save_rows)
    if not save_rows and (alone := int(np.count_nonzero(model.sizes == 1))):
        raise InputError(
            f"The model would give away {counted(alone, 'row')}: one that is alone in its segment "
            "is that segment's centre. Give a smaller `k`, or to allow it, `save_rows=True`."
        )
    _check_size(model)
    lines = (
        f" {json.dumps(key)}: {json.dumps(value, allow_nan=False, separators=(',', ':'))}"
        for key, value in _document(model).items()
    )
    with whole_file(path, inputs) as file:
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def _coder(column: Fields) -> Coder:
    name, kind = column.text("name"), column.choice("kind", _KINDS)
    if kind in CATEGORY_ROLES:
        levels = column.texts("levels")
        marks, blanks = (column.numbers(key, len(levels)) for key in ("marks", "blanks"))
        return CategoryCoder(
            name, kind, levels, marks, blanks, column.optional(column.text, "fill")
        )
    factor = column.number("factor", least=0)
    if kind == "vector":
        return VectorCoder(name, kind, column.count("width"), factor)
    if kind == "text":
        words = column.texts("words")
        rarities = column.numbers("rarities", len(words))
        return TextCoder(
            name, kind, words, rarities, column.numbers("themes", len(words), None), factor
        )
    limits = column.optional(lambda key: column.few(key, 2), "limits")
    if limits and limits[0] > limits[1]:
        raise column.wrong("limits", "in rising order")
    low, high = limits or (-math.inf, math.inf)
    fill, knee = column.number("fill"), column.optional(column.positive, "knee")
    return NumberCoder(name, kind, fill, knee, low, high, column.number("offset"), factor)


def _averages(column: Fields, coder: Coder, k: int) -> list[Any] | None:
    if not isinstance(coder, CategoryCoder):
        means = column.optional(lambda key: column.few(key, k, gaps=True), "profile")
        if coder.role == "date" and any(abs(day or 0) > 1e7 for day in means or ()):
            raise column.wrong("profile", "days from 1970")
        return means

    def is_right(levels: Any) -> bool:
        is_list = isinstance(levels, list) and set(map(type, levels)) <= {str, type(None)}
        return is_list and len(levels) == k and set(levels) <= {None, *coder.levels}

    return list(column.checked("profile", is_right, f"{k} of its levels"))


def _preparation(model: Fields, coders: list[Coder], metric: str) -> tuple[Preparation, int]:
    """Return the preparation, and how many numbers it gives a row under `metric`."""
    if len({coder.name for coder in coders}) < len(coders):
        raise model.wrong("columns", "of different names")
    width = sum(coder.width for coder in coders)
    fields = model.optional(model.object, "projection")
    if metric in MIXED_METRICS:
        if fields or any(isinstance(coder, TextCoder | VectorCoder) for coder in coders):
            raise model.wrong("metric", "one that can compare text, embeddings and components")
        return Preparation(coders), len(coders)
    if fields is None:
        return Preparation(coders), width
    projection = Projection(fields.numbers("mean", width), fields.numbers("axes", width, None))
    return Preparation(coders, projection), projection.axes.shape[1]


def _whole_numbers(model: Fields, key: str, length: int | None, least: int, end: int) -> Array:
    numbers = model.numbers(key, length)
    if not ((least <= numbers) & (numbers < end) & (numbers == np.floor(numbers))).all():
        raise model.wrong(key, f"whole numbers from {least} to {end - 1:,}")
    return numbers.astype(np.int64)


def _order_lines(lines: Fields) -> dict[str, str]:
    named = {role: lines.optional(lines.text, role) for role in RFM_COLUMNS}
    return {role: name for role, name in named.items() if name is not None}


def _model(model: Fields) -> SegmentModel:
    method = model.choice("method", [name for name in METHODS if name != "single"])
    metrics = fuzzy.METRICS if method == "fuzzy" else METRIC_NAMES
    metric = model.choice("metric", [name for name in metrics if name != "precomputed"])
    columns = model.objects("columns")
    preparation, width = _preparation(model, list(map(_coder, columns)), metric)
    centres = model.numbers("centres", None, width, gaps=metric == "gower")
    if (np.abs(centres) > GREATEST_VALUE).any() or np.isnan(centres).all(axis=1).any():
        raise model.wrong("centres", f"rows of numbers up to {GREATEST_VALUE:g}")
    sizes = _whole_numbers(model, "sizes", None, 1, 2**53)
    owners = _whole_numbers(model, "owners", len(centres), 0, len(sizes))
    m = None
    if method == "fuzzy":
        m = model.number("fuzziness", math.nextafter(1, 2), fuzzy.GREATEST_M)
        if owners.tolist() != list(range(len(sizes))):
            raise model.wrong("owners", "0, 1, 2 and so on under the fuzzy method")
    pairs = zip(columns, preparation.coders, strict=True)
    averages = {coder.name: _averages(column, coder, len(sizes)) for column, coder in pairs}
    return SegmentModel(
        preparation,
        method,
        metric,
        model.number("p", 1) if metric == "minkowski" else model.number("p", 2, 2),
        m,
        centres,
        owners.astype(np.int32),
        model.number("agreement", 0, 1),
        sizes,
        {name: values for name, values in averages.items() if values is not None},
        tuple(model.texts("missing", least=0)),
        model.optional(lambda key: _order_lines(model.object(key)), "rfm"),
        model.optional(model.count, "array_width"),
    )


def _parsed(path: FilePath) -> Any:
    try:
        with resolved(path).open("rb") as file:
            # A large table given by mistake is turned away unread.
            if b"{" not in (text := file.read(4096))[:64]:
                return None
            if (size := os.fstat(file.fileno()).st_size) > _MOST_BYTES:
                raise TooLargeError(
                    f"{path} takes {in_words(size)}, and the limit for a model is "
                    f"{in_words(_MOST_BYTES)}. Check that it is the right file."
                )
            require_memory(3 * size, f"Loading {path}", _FREE_SOME)
            text += file.read()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    n_values = sum(map(text.count, b",[{:"))
    require_memory(
        _BYTES_A_VALUE * n_values + _BYTES_A_LETTER * size, f"Loading {path}", _FREE_SOME
    )
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def load(path: FilePath) -> SegmentModel:
    """Open a model that `Segments.save` or `shoal cluster --save` wrote.

    The file is plain data. Every field is checked, and nothing in it is ever run.

    Returns
    -------
    SegmentModel
        With `.k`, `.profile()` and `.assign(new_rows)`.

    Examples
    --------
    >>> import tempfile
    >>> from shoal import load, segment
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     segment([[0], [1], [2], [50], [51]], k=2).save(f"{folder}/model.json")
    ...     load(f"{folder}/model.json").assign([[49], [3]]).tolist()
    [1, 0]
    """
    document = _parsed(path)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(
            f"{path} is not a whole Shoal model. Make one with shoal cluster --save, or "
            "Segments.save."
        )
    try:
        fields = Fields(document)
        if (version := fields.count("version")) > VERSION:
            raise InputError(
                f"{path} is a model of version {version}, and this Shoal reads up to {VERSION}. "
                "Upgrade Shoal."
            )
        return _model(fields)
    except DamagedError as error:
        raise InputError(f"{path} is a damaged model: {error}. Save it again.") from None
