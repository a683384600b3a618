"""JSON Lines, or one JSON array, with an object or a list for each row."""

import json
import re
from contextlib import suppress

import polars as pl

from shoal.errors import InputError
from shoal.tables.limits import check_nesting, check_padding
from shoal.tables.records import Text

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_OBJECT_FIRST = re.compile(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_KEY = re.compile(rb'"([^"]*)":')
_ONE_ARRAY = re.compile(rb"\s*\[\s*[\[{]")
_GLANCES, _GLANCE_BYTES = 8, 1 << 14
_LIST_COLUMN = "items"


def is_json(text: Text) -> bool:
    """Recognise JSON by the file's name, or by an object at its start."""
    named = text.name.lower().removesuffix(".gz").endswith(_SUFFIXES)
    return named or _OBJECT_FIRST.match(text.data) is not None


def is_one_array(data: bytes) -> bool:
    """Tell one array of rows from JSON Lines."""
    return _ONE_ARRAY.match(data) is not None


def read_json(text: Text) -> pl.DataFrame:
    """Return a column for each key, "outer.inner" for those inside objects, or one of lists."""
    check_nesting(text.data, text.name)
    # Each key is a column, with a cell in every row.
    starts = range(0, len(text.data), max(len(text.data) // _GLANCES, _GLANCE_BYTES))
    keys = {key for at in starts for key in _KEY.findall(text.data, at, at + _GLANCE_BYTES)}
    check_padding(text.data, len(keys), text.name, b"{" if is_one_array(text.data) else b"\n")
    try:
        frame = _read_objects(text.data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        frame = _read_slowly(text)
    while objects := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        try:
            frame = frame.unnest(pl.selectors.struct(), separator=".")
        except pl.exceptions.DuplicateError as error:
            raise InputError(
                f"In {text.name}, a key inside {objects[0]!r} has the name of another. Rename it."
            ) from error
    return frame


def _read_objects(data: bytes) -> pl.DataFrame:
    if is_one_array(data):
        return pl.read_json(data, infer_schema_length=None)
    # Finding the types takes twice as long as reading, so those of the first lines are tried.
    # Polars refuses a value of another type, but passes over another key.
    if head := data[: data.find(b"\n", _GLANCE_BYTES) + 1]:
        with suppress(pl.exceptions.PolarsError):
            first = pl.read_ndjson(head, infer_schema_length=None)
            if _has_every_key(first, head):
                frame = pl.read_ndjson(data, schema=first.schema)
                if _has_every_key(frame, data):
                    return frame
    return pl.read_ndjson(data, infer_schema_length=None)


def _has_every_key(frame: pl.DataFrame, data: bytes) -> bool:
    """Say whether each colon of flat rows stands before a cell of `frame`, or inside one."""
    colons = data.count(b":") - sum(own.count() for own in frame)
    texts = (own.alias("") for own in frame if own.dtype == pl.String)
    if colons and b"\\u003" not in data:
        colons -= sum(int(own.str.count_matches(":", literal=True).sum()) for own in texts)
    if colons and (gappy := [re.escape(own.name) for own in frame if own.has_nulls()]):
        colons -= len(re.findall(f'"(?:{"|".join(gappy)})": ?null'.encode(), data))
    return colons == 0


def _read_slowly(text: Text) -> pl.DataFrame:
    """Read rows that are lists, and the NaN that Python writes. Say where anything else is."""
    is_array = is_one_array(text.data)
    rows = []
    for skipped, line in enumerate([text.data] if is_array else text.data.split(b"\n")):
        try:
            rows += [json.loads(line, parse_constant=str)] if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{text.place(skipped + getattr(error, 'lineno', 1))} is not JSON. Give an object "
                "or a list on each line, or one array of them."
            ) from error
    rows = rows[0] if is_array else rows
    objects = [row if isinstance(row, dict) else {_LIST_COLUMN: row} for row in rows]
    try:
        return _read_objects(json.dumps(objects).encode())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(
            f"The rows of {text.name} do not make a table: a key has values of several shapes, "
            "such as a list and an object. Give each key one kind of value."
        ) from error
