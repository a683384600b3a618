"""Reading the carts of `shoal recommend`, and showing what it suggests for them."""

from typing import Any

import polars as pl

from shoal.association.baskets import Baskets
from shoal.association.naming import respelled, suggestion, translate
from shoal.association.results import Recommendations
from shoal.association.rows import MISSING
from shoal.association.rules.wording import figure, item_names
from shoal.association.vocabulary import encode_values
from shoal.cli.basket_summary import say_what_is_hidden
from shoal.cli.screen import Screen
from shoal.errors import InputError
from shoal.tables.basket_layout import read_list_column
from shoal.tables.basket_lines import parse_baskets
from shoal.tables.reading import Reading
from shoal.tables.records import Text
from shoal.tables.source import read_content
from shoal.tables.wording import counted, shortened

_FIGURES = ("count", "confidence", "lift", "score")
_NO_RULE = "No rule leads to another item. If you gave --min-count, lower it."


def check_cart(baskets: Baskets, cart: list[str]) -> list[str]:
    """Return the items as the baskets spell them, unless none of them is known."""
    items = respelled(baskets, pl.Series(cart).str.strip_chars()).to_list()
    if (translate(encode_values(items)[1], baskets.vocabulary) == MISSING).all():
        others = ", nor any other item of the cart" if len(items) > 1 else ""
        hint = suggestion(baskets.vocabulary, items[0])
        raise InputError(f"No basket has {items[0]!r}{others}.{hint}")
    return items


def read_carts(baskets: Baskets, path: str, reading: Reading) -> pl.Series:
    """Read a cart from each line, and spell its items as the baskets do."""
    content = read_content(path, Reading(separator=reading.separator, encoding=reading.encoding))
    if isinstance(content, Text):
        # A file of one-item carts shows no separator, and its names would be cut at their spaces.
        spaced = baskets.vocabulary.labels.cast(pl.String).str.contains(" ", literal=True).any()
        carts = parse_baskets(content, header=False, fallback="," if spaced else " ")
    else:
        carts = read_list_column(content, None)
    if carts.dtype != pl.List(pl.String):
        return carts
    given = carts.explode().drop_nulls().unique()
    return carts.list.eval(pl.element().replace(given, respelled(baskets, given)))


def show_cart(screen: Screen, cart: list[str], found: Recommendations) -> None:
    """Save the recommendations if asked, and print them."""
    picks = found.to_polars()
    screen.save(picks)
    screen.say(
        f"{counted(len(found), 'item')} for a cart with {shortened(item_names(cart), 200)}, "
        f"from {counted(found.n_baskets, 'basket')}."
    )
    if picks.is_empty():
        screen.say(_NO_RULE)
    else:
        rows = map(_cells, picks.iter_rows(named=True))
        screen.table(["add", "because of", *_FIGURES], rows, words=2)


def show_carts(screen: Screen, carts: pl.Series, found: Recommendations, show: int) -> None:
    """Save the recommendations if asked, each beside its cart's items, and print the first."""
    picks = found.to_polars()
    picks.insert_column(1, carts.gather(picks["cart"]).alias("cart_items"))
    screen.save(picks)
    screen.say(
        f"{counted(len(found), 'item')} for {picks['cart'].n_unique():,} of "
        f"{counted(len(carts), 'cart')}, from {counted(found.n_baskets, 'basket')}."
    )
    if picks.is_empty():
        screen.say(_NO_RULE)
    elif show:
        rows = (
            [shortened(item_names(row["cart_items"])) if row["rank"] == 1 else "", *_cells(row)]
            for row in picks.head(show).iter_rows(named=True)
        )
        screen.table(["cart", "add", "because of", *_FIGURES], rows, words=3)
        say_what_is_hidden(screen, found, picks.head(show), "that come first")


def _cells(row: dict[str, Any]) -> list[str]:
    figures = (figure(name, row[name]) for name in _FIGURES)
    return [item_names([row["item"]]), item_names(row["antecedent"]), *figures]
