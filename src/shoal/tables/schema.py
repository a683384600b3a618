"""One set of columns for all the pieces of a file or a folder."""

from itertools import groupby
from typing import NamedTuple

import polars as pl

from shoal.compute.parts import Place, itself
from shoal.errors import InputError
from shoal.tables.delimited import blank_columns, column_names
from shoal.tables.footers import Rest, column_sums, may_end_in_sum
from shoal.tables.layout import find_layout
from shoal.tables.pieces import LargeFile, Piece
from shoal.tables.subtotals import Subtotals, find_subtotals
from shoal.tables.table import Table
from shoal.tables.wording import collected, listed


class Fitted(NamedTuple):
    """A piece, the `names` of a text's columns by their numbers, and the columns of the whole."""

    piece: Piece
    names: dict[str, str] | None
    schema: pl.Schema

    def table(self) -> Table:
        """Read the piece, with the columns of the whole."""
        table = self.piece.table()
        columns = _columns(table.cells, self)
        absent = pl.Series(dtype=pl.Null).clear(table.cells.height)
        cells = {name: columns.get(name, absent).cast(own) for name, own in self.schema.items()}
        return table._replace(cells=pl.DataFrame(cells))


def _columns(cells: pl.DataFrame, source: Fitted) -> dict[str, pl.Series]:
    columns = cells.to_dict()
    if source.names is not None:
        columns = {name: columns[number] for number, name in source.names.items()}
    labels = source.piece.file.labels
    return columns | {
        name: pl.repeat(value, cells.height, eager=True)
        for name, value in labels
        if name not in columns
    }


def fitted_pieces(large: LargeFile) -> list[Fitted]:
    """Cut a large file into pieces that all read as tables with the same columns."""
    texts = [file for file in large.files if file.format == "text"]
    layouts = {file: find_layout(large.head(file), large.reading.header) for file in texts}
    pieces = large.pieces(lambda file: layouts[file].separator if file in layouts else None)
    pieces = [piece._replace(layout=layouts.get(piece.file)) for piece in pieces]
    by_file = groupby(pieces, lambda piece: piece.file)
    pieces = [piece for _, own in by_file for piece in _told_of_totals(large, list(own))]
    outlines = zip(
        pieces, large.parts(pieces, itself).map(_outline, "Finding the columns"), strict=True
    )
    sources, frames = [], {}
    for file, group in groupby(outlines, lambda pair: pair[0].file):
        own, found = zip(*group, strict=True)
        frame, names = _union([frame for frame in found if frame is not None], file.name), None
        if file in layouts:
            filled = [str(number) in frame for number in range(len(layouts[file].header))]
            names = column_names(layouts[file].header, [not is_filled for is_filled in filled])
        sources += [Fitted(piece, names, frame.schema) for piece in own]
        frames[file.name] = pl.DataFrame(_columns(frame, sources[-1]))
    if any(file.format != "json" for file in large.files):
        _check_agreement(frames)
    schema = _union(list(frames.values()), str(large.path)).schema
    return [source._replace(schema=schema) for source in sources]


def _cells_with_footer(piece: Piece) -> pl.DataFrame:
    with collected():
        return piece._replace(rest=Rest(goes_on=True)).table().cells


def _ending(piece: Piece, _: Place) -> tuple[bool, tuple[Subtotals, ...]]:
    cells = _cells_with_footer(piece)
    return may_end_in_sum(cells), find_subtotals(cells)


def _sums(piece: Piece, _: Place) -> list[float]:
    return column_sums(_cells_with_footer(piece))


def _told_of_totals(large: LargeFile, pieces: list[Piece]) -> list[Piece]:
    """Tell the pieces of one file what they need to leave out the totals that the whole would."""
    *earlier, last = pieces
    if not earlier or last.layout is None:
        return pieces
    ((may_be_sum, subtotals),) = large.parts([last]).map(_ending, "Finding the columns")
    if may_be_sum:
        each = large.parts(earlier).map(_sums, "Checking for a row of totals")
        last = last._replace(rest=Rest(sums=tuple(map(sum, zip(*each, strict=True)))))
    return [*(piece._replace(rest=Rest(subtotals=subtotals)) for piece in earlier), last]


def _outline(piece: Piece, _: Place) -> pl.DataFrame | None:
    """Return a frame of no rows with the columns that a piece has, if only it can tell."""
    with collected():
        if piece.layout is not None:
            header = piece.layout.header
            blank = (
                [False] * len(header) if all(header) else blank_columns(piece.table().cells, header)
            )
            return pl.DataFrame(schema={str(n): pl.String for n, no in enumerate(blank) if not no})
        if piece.file.format == "json":
            return piece.table().cells.clear()
        return piece.opening(1).table().cells.clear() if piece.stretch.start == 0 else None


def _union(frames: list[pl.DataFrame], name: str) -> pl.DataFrame:
    try:
        union = pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"The rows of {name} do not make a table: a column has values of several shapes, such "
            "as lists and numbers. Give each column one kind of value."
        ) from error
    # Where an object is null all through a piece, its keys are unknown there.
    outer = {name.rpartition(".")[0] for name in union.columns}
    return pl.DataFrame([own for own in union if own.dtype != pl.Null or own.name not in outer])


def _check_agreement(frames: dict[str, pl.DataFrame]) -> None:
    cure = "The files of a folder are read as one table. Give them the same columns, or move one."
    (first, model), *others = frames.items()
    for name, frame in others:
        for has, lacks in (name, first), (first, name):
            if extra := [own for own in frames[has].columns if own not in frames[lacks]]:
                raise InputError(f"{has} has columns that {lacks} lacks: {listed(extra)}. {cure}")
        for column in frame:
            kinds = _family(model[column.name].dtype), _family(column.dtype)
            if None not in kinds and kinds[0] != kinds[1]:
                raise InputError(
                    f"Column {column.name!r} holds {kinds[0]} in {first}, but {kinds[1]} in "
                    f"{name}. {cure}"
                )


def _family(dtype: pl.DataType) -> str | None:
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return "text"
    if dtype == pl.Null:
        return None
    return "numbers" if dtype.is_numeric() else f"{dtype.base_type()} values"
