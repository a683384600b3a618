"""A large file of baskets, in whichever layout, to baskets in parts."""

from functools import partial

import polars as pl

from shoal.association.files import (
    Read,
    Request,
    encode_items,
    groups_of,
    holds_lines,
    item_respellings,
    layout_of,
    read_file,
)
from shoal.association.onehot import encode_onehot
from shoal.association.spread.attributes import deal_attributes
from shoal.association.spread.dealing import (
    Dealt,
    Lines,
    deal,
    lines_of_lists,
    lines_of_rows,
)
from shoal.association.spread.orders import read_orders, telling_sample
from shoal.association.spread.rows import Allowance
from shoal.compute.parts import Place
from shoal.tables.basket_layout import list_column_name
from shoal.tables.basket_lines import LineForm, line_separator, parse_further, parse_opening
from shoal.tables.categories import respelled, tidied
from shoal.tables.large import LargeTable
from shoal.tables.lists import read_lists
from shoal.tables.opening import large_table
from shoal.tables.pieces import LargeFile, Piece
from shoal.tables.presence import read_presence
from shoal.tables.reading import Reading
from shoal.tables.table import Table
from shoal.tables.wording import collected


def read_large(file: LargeFile, request: Request, allowance: Allowance) -> Read:
    """Do as `read_file` does."""
    all_text = all(own.format == "text" for own in file.files)
    if all_text and holds_lines(file.telling_head(), request, file.reading):
        return _read_lines(file, allowance)
    large = large_table(file)
    if file.fits:
        return read_file(large.held(), file.path, request, file.reading)
    request = request._replace(lines=request.lines.found_in(large.sample))
    by = None if request.by is None else large.sample.find(request.by)
    sample = telling_sample(large, request.lines) if "orders" in request.layouts() else large.sample
    layout = layout_of(sample, request)
    if layout == "orders":
        return read_orders(large, sample, request.lines, by, allowance)
    if layout == "table":
        return deal_attributes(large, request, allowance)
    settled = large if by is None else large.settled([by])
    if layout == "onehot":
        return Read(_deal_onehot(settled, large.sample, request, allowance))
    step = partial(_list_lines, list_column_name(sample, request.lines.item), by)
    naming = partial(_tidied_items, file.reading)
    return Read(deal(large.sources, settled.on_tables(step), naming, allowance))


def _tidied_items(reading: Reading, counts: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    written = counts.to_series()
    is_text = written.dtype == pl.String
    return written, respelled(written, item_respellings(counts, reading)) if is_text else written


def _list_lines(name: str, by: str | None, table: Table, place: Place) -> Lines:
    return lines_of_lists(read_lists(table, name), groups_of(table, by), place)


def _deal_onehot(large: LargeTable, sample: Table, request: Request, allowance: Allowance) -> Dealt:
    columns = read_presence(sample, request.columns, request.excluded())[0]
    names = tidied(pl.Series(columns), sample.reading, "among the columns")

    def naming(counts: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        return counts.to_series(), names.gather(counts.to_series())

    step = large.on_tables(partial(_onehot_lines, columns, request.by))
    return deal(large.sources, step, naming, allowance)


def _onehot_lines(columns: list[str], by: str | None, table: Table, place: Place) -> Lines:
    """Write each item as the number of its column."""
    encoded = encode_onehot(read_presence(table, columns, None)[1], None)
    return lines_of_rows(encoded, groups_of(table, by), place)


def _read_lines(file: LargeFile, allowance: Allowance) -> Read:
    """Read text with a basket on each line. The first piece of a file shows how it is written."""
    usual = line_separator(file.head(file.files[0]))
    pieces = file.pieces(lambda own: line_separator(file.head(own), usual))
    firsts = {piece.file: piece for piece in reversed(pieces)}
    with collected():
        forms = {
            own: parse_opening(firsts[own].text(), file.reading.header, usual)[1]
            for own in {piece.file for piece in pieces if piece.stretch.start}
        }
    sources = [(piece, forms[piece.file] if piece.stretch.start else None) for piece in pieces]
    if file.fits:
        return Read(encode_items(pl.concat(_lists(usual, *own) for own in sources), file.reading))
    naming = partial(_tidied_items, file.reading)
    return Read(deal(file.parts(sources), partial(_text_lines, usual), naming, allowance))


def _lists(usual: str, piece: Piece, form: LineForm | None) -> pl.Series:
    if form is None:
        return parse_opening(piece.text(), piece.reading.header, usual)[0]
    return parse_further(piece.text(), form)


def _text_lines(usual: str, source: tuple[Piece, LineForm | None], place: Place) -> Lines:
    return lines_of_lists(_lists(usual, *source), None, place)
