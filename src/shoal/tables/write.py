"""Writing tables. A file appears whole or not at all, and text never becomes a formula."""

import csv
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO, StringIO
from itertools import chain
from typing import IO, TypeAlias, cast

import polars as pl
from isal import igzip

from shoal.compute.forks import require_polars
from shoal.compute.spill import spilling
from shoal.errors import InputError
from shoal.tables.paths import (
    STANDARD_STREAM,
    FilePath,
    check_destination,
    scratch_folder,
    whole_file,
)
from shoal.tables.workbook import check_sheet_size, write_workbook

Frames: TypeAlias = Iterator[pl.DataFrame]
Writer: TypeAlias = Callable[[Frames, IO[bytes]], None]

# Text is made a slice at a time, which bounds its memory and lets Ctrl-C through.
_SLICE_CELLS = 1_000_000

# A spreadsheet computes a cell that starts like this, unless it is only a signed amount.
_FORMULA = r"^\s*[-+=@]"
_SIGNED_AMOUNT = r"^\s*[-+][0-9.,'%\p{Sc}\s]*(?:[eE][-+]?[0-9]+)?$|^(?i:-inf|-infinity|--)$"

# One quick pass clears most columns, those of negative numbers included.
_WORTH_A_LOOK = r"^(?:[\s+=@]|-[0-9.]*[^0-9.])"


def write_table(
    rows: pl.DataFrame | Iterable[pl.DataFrame],
    path: FilePath,
    inputs: Iterable[FilePath | None] = (),
) -> int:
    """Write `rows` in the format that `path` ends in, or as CSV to standard output for "-".

    The formats are .csv, .csv.gz, .xlsx, .parquet and .json (an array with an object for each
    row). In CSV and xlsx a list is a JSON array. In CSV, text that a spreadsheet would compute gets
    a leading apostrophe. None of `inputs` is replaced.

    The rows are a frame, or at least one part with the same columns each, which need not all fit
    in memory. Their number is returned.
    """
    require_polars()
    heights = []

    def counted() -> Frames:
        for frame in [rows] if isinstance(rows, pl.DataFrame) else rows:
            heights.append(frame.height)
            yield frame

    if path == STANDARD_STREAM:
        _write_to_standard_output(counted())
    else:
        with whole_file(path, inputs) as file:
            _writer(path)(counted(), file)
    return sum(heights)


def holds_types(path: FilePath) -> bool:
    """Say whether the format of `path` tells numbers from text."""
    return os.fspath(path).lower().endswith((".parquet", ".json", ".xlsx"))


def check_output(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> None:
    """Refuse a path that `write_table` could not write, or that is one of `inputs`."""
    if path != STANDARD_STREAM:
        check_destination(path, inputs)
        _writer(path)


def _writer(path: FilePath) -> Writer:
    writers: dict[str, Writer] = {
        ".csv": _write_csv,
        ".csv.gz": _write_gzipped_csv,
        ".xlsx": _write_xlsx,
        ".parquet": _write_parquet,
        ".json": _write_json,
    }
    for suffix, writer in writers.items():
        if os.fspath(path).lower().endswith(suffix):
            return writer
    raise InputError(f"Cannot write {path}: the name must end in one of {', '.join(writers)}.")


def _write_parquet(frames: Frames, file: IO[bytes]) -> None:
    first, second = next(frames), next(frames, None)
    if second is None:
        first.write_parquet(file)
        return
    # Polars cannot append to a file, but it can stream from many into one.
    with scratch_folder() as folder:
        paths = []
        for number, frame in enumerate(chain([first, second], frames)):
            paths.append(folder / f"{number}.arrow")
            frame = frame.cast(first.schema) if frame.schema != first.schema else frame
            with spilling():
                frame.write_ipc(paths[-1], compression="lz4")
        pl.scan_ipc(paths, glob=False).sink_parquet(file)


def _write_xlsx(frames: Frames, file: IO[bytes]) -> None:
    frame = next(frames)
    check_sheet_size(frame)
    for more in frames:
        frame = pl.concat([frame, more], how="vertical_relaxed")
        check_sheet_size(frame)
    cells = _numbered(_without_bytes(frame))
    cells = cells.select(
        _flat(pl.col(name), kind).alias(name) for name, kind in cells.schema.items()
    )
    write_workbook(frame.columns, cells, file)


def _numbered(frame: pl.DataFrame) -> pl.DataFrame:
    """Name the columns by their places, since Polars might take a name for a pattern."""
    return frame.rename({name: str(index) for index, name in enumerate(frame.columns)})


def _write_to_standard_output(frames: Frames) -> None:
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        _write_csv(frames, sys.stdout.buffer)
    else:
        # A notebook's standard output takes only text.
        _write_csv(frames, text := BytesIO())
        sys.stdout.write(text.getvalue().decode())
    sys.stdout.flush()


def _without_bytes(frame: pl.DataFrame) -> pl.DataFrame:
    """Spell binary columns in hexadecimal, since text formats cannot hold them."""
    for name, dtype in frame.schema.items():
        if dtype.is_nested() and "Binary" in str(dtype):
            raise InputError(f"Column {name!r} has bytes inside it. Write .parquet instead.")
    return frame.with_columns(pl.col(pl.Binary).bin.encode("hex"))


def _slices(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return frame.iter_slices(_SLICE_CELLS // max(frame.width, 1) + 1)


def _write_json(frames: Frames, file: IO[bytes]) -> None:
    # JSON has no infinity, and null would make the strongest rules read as undefined.
    finite = pl.col(pl.Float64).clip(-sys.float_info.max, sys.float_info.max)
    slices = (
        rows for frame in frames for rows in _slices(_without_bytes(frame.with_columns(finite)))
    )
    file.write(b"[")
    for index, rows in enumerate(slices):
        rows.write_json(text := BytesIO())
        file.writelines([b"," if index else b"", text.getbuffer()[1:-1]])
    file.write(b"]\n")


def _write_csv(frames: Frames, file: IO[bytes]) -> None:
    for index, frame in enumerate(frames):
        if index == 0:
            file.write(_header(frame.columns))
        for rows in _slices(_as_cells(frame)):
            # Python writes the bytes, so that a full disk or a closed pipe raises the usual error.
            rows.write_csv(text := BytesIO(), include_header=False)
            file.write(text.getbuffer())


def _header(names: list[str]) -> bytes:
    if any(re.match(_FORMULA, name) for name in names):
        names = pl.select(_inert(pl.lit(pl.Series(names)))).to_series().to_list()
    csv.writer(line := StringIO()).writerow(names)
    return line.getvalue().removesuffix("\r\n").encode() + b"\n"


def _as_cells(frame: pl.DataFrame) -> pl.DataFrame:
    """Respell the columns that CSV cannot hold, and those that a spreadsheet would compute."""
    odd = {str(n): dtype for n, dtype in enumerate(frame.dtypes) if not _is_plain(frame, n, dtype)}
    if not odd:
        return frame
    cells = _numbered(_without_bytes(frame))
    texts = [name for name, dtype in odd.items() if isinstance(dtype, pl.String)]
    for suspect in cells.select(pl.col(texts).str.contains(_WORTH_A_LOOK).any()):
        if not suspect.item():
            del odd[suspect.name]
    return cells.with_columns(_as_cell(pl.col(n), dtype).alias(n) for n, dtype in odd.items())


def _is_plain(frame: pl.DataFrame, place: int, dtype: pl.DataType) -> bool:
    if isinstance(dtype, pl.String):
        # No formula starts with a letter, and the two ends are quickly found.
        column = frame.to_series(place)
        return "A" <= str(column.min()) <= str(column.max()) < "~"
    return dtype.is_numeric() or isinstance(dtype, pl.Boolean | pl.Date | pl.Datetime)


def _write_gzipped_csv(frames: Frames, file: IO[bytes]) -> None:
    # With no name or time in the header, the same table always gives the same bytes.
    with igzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed:  # type: ignore[no-untyped-call]
        _write_csv(frames, cast(IO[bytes], packed))


def _as_cell(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    is_text = dtype in (pl.String, pl.Categorical, pl.Enum)
    return _inert(_flat(column, dtype)) if is_text else _flat(column, dtype)


def _flat(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Turn a column into something that a cell can hold."""
    if dtype.is_nested():
        # Polars encodes only structs as JSON, so the value is wrapped in one and cut out again.
        wrapped = pl.struct(column.alias("v")).struct.json_encode()
        bare = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
        return pl.when(column.is_not_null()).then(bare)
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    if dtype == pl.Duration:
        return column.dt.to_string()
    return column


def _inert(text: pl.Expr) -> pl.Expr:
    computed = text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_AMOUNT)
    return pl.when(computed).then("'" + text).otherwise(text)
