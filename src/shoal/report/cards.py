"""One segment as a card: a name made of its traits, its figures, its rules and a typical row."""

import re
from typing import NamedTuple

from shoal.report.sheets import Sheet
from shoal.tables.wording import counted, shortened
from shoal.workflows.segments.figures import cell, figures, share
from shoal.workflows.segments.portraits import Portrait, Trait
from shoal.workflows.segments.result import Segments

_NAMING_TRAITS = 2
_NAMING_WORDS = 3
_TYPICAL_CELLS = 4
_LONGEST_RULE = 300
_LONGEST_INITIALS = 5


class Line(NamedTuple):
    """A trait as text."""

    name: str
    value: str
    overall: str
    higher: bool


class Card(NamedTuple):
    """All that the page shows of one segment."""

    number: int
    name: str
    share: float
    share_text: str
    size: str
    traits: list[Line]
    words: list[str]
    rules: list[tuple[str, str]]
    typical: str
    cells: list[tuple[str, str]]
    document: str | None
    thumbnails: Sheet


def card(found: Segments, portrait: Portrait, thumbnails: Sheet) -> Card:
    """Return the card of one segment."""
    noun, roles = found.noun, found.prepared.preparation.roles
    size = [counted(portrait.size, noun), share(portrait.share), *["tiny"] * portrait.tiny]
    own = found.rules_of(portrait.number)
    rules = [
        (
            shortened(rule, _LONGEST_RULE),
            f"{share(precision)} of such {noun}s are in this segment, "
            f"and they make up {share(coverage)} of it.",
        )
        for rule, precision, coverage in own.select("rule", "precision", "coverage").rows()
    ]
    names = dict.fromkeys([*(trait.column for trait in portrait.traits), *portrait.typical])
    known = [name for name in names if portrait.typical[name] is not None][:_TYPICAL_CELLS]
    return Card(
        portrait.number,
        name_of(portrait, roles),
        portrait.share,
        share(portrait.share),
        " · ".join(size),
        [_line(trait, roles[trait.column]) for trait in portrait.traits],
        [shortened(word) for word in portrait.words],
        rules,
        _typical_name(portrait, noun),
        [(shortened(name), _value(portrait.typical[name])) for name in known],
        portrait.document and re.sub(r"\s+\S{0,20}\.\.\.$", " …", portrait.document),
        thumbnails,
    )


def _typical_name(portrait: Portrait, noun: str) -> str:
    """Name the typical member, with its number only where that is a row of the user's table."""
    row = f"{portrait.typical_row + 1:,}"
    if not portrait.typical_name:
        return f"Row {row}"
    name = shortened(portrait.typical_name)
    return f"{name} (row {row})" if noun == "row" else f"{noun.capitalize()} {name}"


def in_words(portrait: Portrait, roles: dict[str, str]) -> list[str]:
    """Return the few phrases that best tell a segment from the others."""
    if portrait.words and not portrait.traits:
        return [f"“{cell(word)}”" for word in portrait.words[:_NAMING_WORDS]]
    return [_phrase(trait, roles[trait.column]) for trait in portrait.traits[:_NAMING_TRAITS]]


def _phrase(trait: Trait, role: str) -> str:
    name = _spoken(shortened(trait.column, 40))
    if trait.level is not None:
        return f"{name} {_value(trait.level)}"
    ways = ("early", "late") if role == "date" else ("low", "high")
    return f"{ways[trait.strength > 0]} {name}"


def _value(value: object) -> str:
    """Show a cell. A card has more room for a category than a terminal has."""
    return shortened(value) if isinstance(value, str) else cell(value)


def _spoken(column: str) -> str:
    """Make a name such as CASH_ADVANCE fit for a sentence. Short capitals may be initials."""
    words = column.replace("_", " ").strip() or column
    return words.lower() if words.isupper() and len(words) > _LONGEST_INITIALS else words


def name_of(portrait: Portrait, roles: dict[str, str]) -> str:
    """Return a heading for a segment."""
    name = ", ".join(in_words(portrait, roles))
    if not name:
        return "Near the average" if portrait.typical else f"Segment {portrait.number}"
    return name[0].upper() + name[1:] if name.split()[0].islower() else name


def _line(trait: Trait, role: str) -> Line:
    name, pair = shortened(trait.column), [trait.value, trait.overall]
    if trait.level is None:
        value, overall = figures(pair, role)
    else:
        name, (value, overall) = f"{name}: {_value(trait.level)}", map(share, pair)
    return Line(name, value, overall, trait.strength > 0)
