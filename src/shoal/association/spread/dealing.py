"""From lines in any order to whole baskets in even parts, by a hash of each line's basket.

Every layout is first made into lines. The one pass over the source deals them out as they are
written, and counts their items. Only then can the items be named, and each hand be encoded.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from shoal.association.frames import group_lines
from shoal.association.rows import MISSING, Rows, as_sets, starts_of
from shoal.association.spread.rows import Allowance, Hand, SpreadRows
from shoal.association.vocabulary import Encoded, Vocabulary, encode_column
from shoal.compute.parts import Parts, Place, Step
from shoal.errors import InputError, TooLargeError
from shoal.tables.keeping import noted_pass
from shoal.tables.shares import gathered, hashed, shares_of
from shoal.tables.tally import Tally, counts_of

# Naming the items takes about this much for each.
_BYTES_FOR_AN_ITEM = 200
_FEWEST_ITEMS = 1_000_000
_WHOLE_NUMBER = "^(?:0|[1-9][0-9]{0,17})$"


class Lines(NamedTuple):
    """The lines of one part, with their items as they are written.

    `counts`, from `counts_of`, has every such item in its first column. If the lines `are_whole`
    baskets, those of each lie together.
    """

    ids: list[pl.Series]
    items: pl.Series
    groups: pl.Series | None
    counts: pl.DataFrame
    are_whole: bool = False


Naming = Callable[[pl.DataFrame], tuple[pl.Series, pl.Series]]
"""From the `counts` of all the parts to distinct items as they are written, and their names."""


class Dealt(NamedTuple):
    """Baskets in parts, their items, and their groups by number if they have any."""

    rows: SpreadRows
    vocabulary: Vocabulary
    groups: pl.Series | None


def lines_of_lists(lists: pl.Series, groups: pl.Series | None, place: Place) -> Lines:
    """Make lines of a list in each row. An empty basket is a line with no item."""
    lengths = lists.list.len().fill_null(0).to_numpy().clip(min=1)
    items = lists.explode(empty_as_null=True, keep_nulls=True)
    items = items.cast(pl.String) if items.dtype in (pl.Categorical, pl.Enum) else items
    return _whole(lengths, items, groups, counts_of(items), place)


def lines_of_rows(encoded: Encoded, groups: pl.Series | None, place: Place) -> Lines:
    """Make lines of encoded baskets. All of their vocabulary are items, if only in no basket."""
    labels = encoded.vocabulary.labels if len(encoded.vocabulary) else pl.Series(dtype=pl.Null)
    rows, counts = as_sets(encoded.rows, encoded.items, len(labels))
    lengths = np.diff(rows.starts)
    codes = np.insert(rows.codes, rows.starts[:-1][lengths == 0], len(labels))
    items = labels.clone().extend_constant(None, 1).gather(codes)
    known = pl.DataFrame({"0": labels, "count": counts})
    return _whole(lengths.clip(min=1), items, groups, known, place)


def _whole(
    lengths: np.ndarray, items: pl.Series, groups: pl.Series | None, counts: pl.DataFrame, at: Place
) -> Lines:
    owners = np.repeat(np.arange(len(lengths)), lengths)
    groups = None if groups is None else groups.gather(owners)
    return Lines([pl.Series(owners + (at.number << 32))], items, groups, counts, are_whole=True)


def as_written(counts: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Name each item as it is written."""
    return counts.to_series(), counts.to_series()


class _Summary(NamedTuple):
    counts: pl.DataFrame
    groups: pl.DataFrame | None
    form: "_Form"


class _Form(NamedTuple):
    """What all parts' lines have in common. Workers that hash alike give the same `probe`."""

    ids: list[str]
    group: str | None
    are_whole: bool
    probe: int


def deal(sources: Parts, lines: Step, naming: Naming, allowance: Allowance) -> Dealt:
    """Make baskets of the `Lines` that `lines` gives for each of the `sources`."""
    items, groups, forms, types = Tally(), Tally(), [], set()
    most = max(allowance.memory // _BYTES_FOR_AN_ITEM, _FEWEST_ITEMS)

    def receive(summary: _Summary) -> None:
        if summary.counts.to_series().count():
            types.add(summary.counts.to_series().dtype == pl.String)
        forms.append(summary.form)
        _check(len(types) > 1, forms[0].probe != forms[-1].probe)
        items.add(summary.counts)
        if summary.groups is not None:
            groups.add(summary.groups)
        if max(items.n_distinct, groups.n_distinct) > most:
            raise TooLargeError(
                f"There are more than {most:,} distinct items or groups, whose names do not fit in "
                "`memory`. Check the `layout` and the `item` column, or raise `memory`."
            )

    step = partial(_deal, lines, len(sources))
    hands = noted_pass(sources.shuffled, step, receive, "Reading the baskets")
    written, names = naming(items.total())
    codes, vocabulary = encode_column(names)
    key = pl.DataFrame({"written": written, "code": codes}).drop_nulls()
    labels = None
    if forms[0].group is not None:
        labels = groups.total().to_series().drop_nulls().sort().alias(forms[0].group)
    encode = partial(_encode, forms[0], key, len(vocabulary), labels)
    return Dealt(SpreadRows(hands, encode, len(vocabulary), allowance), vocabulary, labels)


def _check(types_differ: bool, hashes_differ: bool) -> None:
    if types_differ:
        raise InputError("The items are of several types. Make them all text or all integers.")
    if hashes_differ:
        raise InputError(
            "The workers would deal the lines of one basket to different parts. Install the same "
            "version of Polars on all of them, and use one kind of processor."
        )


def _deal(step: Step, n_hands: int, source: object, place: Place) -> tuple[_Summary, list[bytes]]:
    lines = step(source, place)
    columns = {str(number): _packed(ids) for number, ids in enumerate(lines.ids)}
    columns["item"] = lines.items
    if lines.groups is not None:
        columns["group"] = lines.groups
    shares = shares_of(pl.DataFrame(columns), lines.ids, n_hands)

    group = None if lines.groups is None else lines.groups.name
    probe = hashed([pl.Series(["a probe of 18 bytes"]), pl.Series([1])])[0]
    form = _Form([ids.name for ids in lines.ids], group, lines.are_whole, probe)
    groups = None if lines.groups is None else counts_of(lines.groups)
    return _Summary(lines.counts, groups, form), shares


def _packed(ids: pl.Series) -> pl.Series:
    """Return text as integers if they spell it again, for they are quicker to move and to group."""
    are_numbers = ids.dtype == pl.String and ids.str.contains(_WHOLE_NUMBER).all()
    return ids.cast(pl.Int64) if are_numbers else ids


def _encode(
    form: _Form, key: pl.DataFrame, n_items: int, labels: pl.Series | None, shares: list[bytes]
) -> Hand:
    if (lines := gathered(shares)) is None:
        nothing = np.zeros(0, np.uint32)
        return Hand(Rows(np.zeros(1, np.int64), nothing), None if labels is None else nothing)
    codes = _coded(lines["item"], key["written"], key["code"])
    groups = None if form.group is None else lines["group"].alias(form.group)
    if form.are_whole:
        rows = Rows(starts_of(lines["0"].rle().struct.field("len").to_numpy()), codes)
        groups = None if groups is None else groups.gather(rows.starts[:-1])
    else:
        rows, groups = group_lines([lines[str(n)] for n in range(len(form.ids))], codes, groups)
    rows, _ = as_sets(rows, np.arange(n_items), n_items)
    if groups is None or labels is None:
        return Hand(rows)
    return Hand(rows, _coded(groups, labels, pl.Series(np.arange(len(labels)))))


def _coded(values: pl.Series, known: pl.Series, codes: pl.Series) -> np.ndarray:
    if known.is_empty():
        return np.full(len(values), MISSING, np.uint32)
    coded = values.cast(known.dtype).replace_strict(known, codes, default=MISSING)
    return coded.cast(pl.UInt32).to_numpy()
