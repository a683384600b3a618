"""Segments in plain words, as the terminal, a notebook and a report all give them."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from shoal.cluster.choosing.result import KChoice
from shoal.cluster.choosing.rule import SHARP_BEND
from shoal.cluster.choosing.survey import FEW
from shoal.distance.compressed import is_sparse
from shoal.tables.wording import counted, listed, percent, printable, shortened
from shoal.workflows.segments.figures import cell, figures, share
from shoal.workflows.segments.labelled import LABEL_COLUMN
from shoal.workflows.segments.methods import METHODS
from shoal.workflows.segments.portraits import Portrait, Trait

if TYPE_CHECKING:
    from shoal.workflows.segments.result import Segments

MOST_DESCRIBED = 12
"""A summary describes this many segments, the largest."""

# Below these, a clustering is in doubt and a cluster has dissolved. (Hennig 2007)
_STABLE = 0.75
_DISSOLVED = 0.6
_RUNNERS_UP = 2
_TRAITS = 3
_TYPICAL_CELLS = 5
_LONGEST_NAME = 36
_LONGEST_LEVEL = 12
_LONGEST_DOCUMENT = 160
# A profile of more columns than this is not read.
_MOST_COLUMNS = 20


def headline(segments: "Segments") -> str:
    """Say what was found, in what, and how."""
    rows = counted(len(segments.labels), segments.noun)
    names = list(segments.prepared.preparation.roles)
    is_short = len(names) == 1 or segments.collection is not None
    columns = listed(names) if is_short else counted(len(names), "column")
    if is_sparse(segments.matrix):
        columns = counted(segments.matrix.shape[1], "sparse column")
    metric = "" if segments.metric == "euclidean" else f", with {segments.metric} distances"
    return (
        f"{counted(segments.k, 'segment')} in {rows} of {segments.name}, "
        f"by {METHODS[segments.method]} on {columns}{metric}."
    )


def runners_up(choice: KChoice) -> list[int]:
    """Return the other k that are most worth a look: sharp bends first, then by silhouette."""
    k, silhouette, is_sharp = pl.col("k"), pl.col("silhouette"), pl.col("bend") >= SHARP_BEND
    # A silhouette that only creeps up with k is no evidence for the greater ones.
    creeps = (k > choice.k) & (silhouette > silhouette.filter(k == choice.k).first())
    near = choice.scores.with_columns(sharp=is_sharp, creeps=creeps).fill_null(False)
    near = near.filter(k != choice.k, k <= max(FEW, 1.5 * choice.k), silhouette.is_not_null())
    ranked = near.sort(~pl.col("sharp"), "creeps", -silhouette, maintain_order=True)
    return ranked["k"].head(_RUNNERS_UP).to_list()


def _why_this_k(choice: KChoice) -> str:
    ks = list(map(str, runners_up(choice)))
    verdict = "a clear choice" if choice.clear else "a fair choice, not a clear one"
    next_best = f" Runner{'s' * (len(ks) > 1)}-up: {' and '.join(ks)}." if ks else ""
    return f"k = {choice.k}, by {choice.reason}: {verdict}.{next_best}"


def _loss(segments: "Segments") -> str | None:
    """Give the loss where its units are the data's own, so that an exercise can be checked."""
    loss, metric = segments.found.loss, segments.metric
    if loss is None or not (segments.prepared.is_as_given or metric == "gower"):
        return None
    if segments.method == "fuzzy":
        return f"Objective: {loss:,.7g}."
    is_sse = metric == "euclidean" and segments.method == "kmeans"
    return f"{'SSE' if is_sse else 'Sum of distances to the centres'}: {loss:,.7g}."


def findings(segments: "Segments") -> list[str]:
    """Say why there are so many segments, and how good they are."""
    lines = [] if segments.choice is None else [_why_this_k(segments.choice)]
    scores = []
    if segments.silhouette is not None:
        scores.append(f"Separation {segments.silhouette:z.2f} (silhouette, 1 at best).")
    if segments.stability is not None:
        scores.append(f"Stability {share(segments.stability)} on resampling.")
    if loss := _loss(segments):
        scores.append(loss)
    lines += [" ".join(scores)] if scores else []
    if segments.membership is not None:
        shares = segments.membership
        crispness = np.einsum("ij,ij->", shares, shares, dtype=np.float64) / len(shares)
        lines.append(
            f"Fuzziness {segments.found.m:g}. Partition coefficient {crispness:.3f}, "
            f"where 1 is crisp and {1 / segments.k:.3f} is no structure."
        )
    return lines


def _those(portraits: list[Portrait], one: str, several: str) -> str:
    numbers = listed([str(portrait.number) for portrait in portraits], most=8)
    return f"Segment {numbers} {one}" if len(portraits) == 1 else f"Segments {numbers} {several}"


def cautions(segments: "Segments") -> list[str]:
    """Say whether the segments are incomplete, weak, unstable or tiny."""
    found = []
    if segments.collection and (unread := segments.collection.unread.height):
        found.append(f"These segments leave out {counted(unread, 'unreadable picture')}.")
    if segments.separation and segments.separation.is_weak:
        found.append(
            "The structure is weak. These segments are slices of one cloud of rows, "
            "and not separate groups."
        )
    portraits = segments.portraits
    shaky = [p for p in portraits if p.stability is not None and p.stability < _DISSOLVED]
    if segments.stability is not None and segments.stability < _STABLE:
        found.append("The segments are unstable: another sample of these rows gives other ones.")
    elif shaky := [portrait for portrait in shaky if not portrait.tiny]:
        found.append(f"{_those(shaky, 'is', 'are')} unstable, and often lost on resampling.")
    if tiny := [portrait for portrait in portraits if portrait.tiny]:
        rows = counted(sum(portrait.size for portrait in tiny), "row")
        found.append(f"{_those(tiny, 'is', 'are')} tiny ({rows}), and may be only outliers.")
    return found


def _means(lines: pl.DataFrame, role: str) -> list[str]:
    """Show a column's mean in each segment and then in all, from its `contrasts`."""
    return figures([*lines["value"], lines["overall"][0]], role)


def _commonest(lines: pl.DataFrame) -> list[str]:
    parts = [part["value", "level"] for part in lines.partition_by(LABEL_COLUMN)]
    parts.append(lines["overall", "level"])
    best = (max(part.rows(), key=lambda pair: pair[0] or 0) for part in parts)
    return [f"{shortened(level, _LONGEST_LEVEL)} ({share(it)})" if it else "" for it, level in best]


def profile_lines(segments: "Segments") -> list[list[str]]:
    """Return a table with a column for each segment, and a line for each column that tells most.

    A line holds means, or commonest categories with their shares.
    """
    sizes, roles = segments.sizes, segments.prepared.preparation.roles
    table = [
        ["segment", *map(str, range(segments.k)), "all"],
        [f"{segments.noun}s", *(f"{size:,}" for size in [*sizes, sizes.sum()])],
        ["share", *map(percent, sizes / sizes.sum()), ""],
    ]
    telling = pl.col("column").is_in(segments.telling_columns[:_MOST_COLUMNS])
    columns = segments.contrasts.filter(telling).partition_by("column", as_dict=True)
    return table + [
        [
            shortened(name, _LONGEST_NAME),
            *(_commonest(part) if part["level"].count() else _means(part, roles[name])),
        ]
        for (name,), part in columns.items()
    ]


def profile_caption(segments: "Segments") -> str:
    """Say what the cells of `profile_lines` are, and what it leaves out. It may be empty."""
    lines = segments.contrasts
    kinds = {
        "means": lines["level"].has_nulls(),
        "commonest categories": lines["level"].count() > 0,
    }
    shown = " and ".join(kind for kind, there in kinds.items() if there)
    caption = f"The table has {shown}, in the original units." if shown else ""
    if segments.rfm is not None:
        caption += " Recency is in days, and frequency in orders."
    hidden = lines["column"].n_unique() - _MOST_COLUMNS
    return (
        f"{caption} Not shown: {counted(hidden, 'column')} that tell less."
        if hidden > 0
        else caption
    )


def title(portrait: Portrait, noun: str) -> str:
    """Name a segment, with its size."""
    size = f"{counted(portrait.size, noun)} ({share(portrait.share)})"
    return f"Segment {portrait.number}: {size}{', tiny' if portrait.tiny else ''}"


def _trait(segments: "Segments", number: int, trait: Trait) -> str:
    name = shortened(trait.column, _LONGEST_NAME)
    if trait.level is not None:
        return f"{name} is {cell(trait.level)} ({share(trait.value)} vs {share(trait.overall)})"
    role = segments.prepared.preparation.roles[trait.column]
    means = _means(segments.contrasts.filter(column=pl.lit(trait.column)), role)
    words = ("early", "late") if role == "date" else ("low", "high")
    return f"{words[trait.strength > 0]} {name} ({means[number]} vs {means[-1]})"


def _typical(segments: "Segments", portrait: Portrait) -> str:
    name = row = f"row {portrait.typical_row + 1:,}"
    if portrait.typical_name:
        name = shortened(portrait.typical_name)
        name = f"{segments.prepared.identifier} {name}" if name.isdecimal() else name
        name += f" ({row})" if segments.noun == "row" else ""
    if portrait.document:
        return f'{name}: "{shortened(portrait.document, _LONGEST_DOCUMENT)}"'
    known = {column: value for column, value in portrait.typical.items() if value is not None}
    telling = dict.fromkeys(
        [*(trait.column for trait in portrait.traits), *segments.telling_columns]
    )
    shown = [column for column in telling if column in known][:_TYPICAL_CELLS]
    cells = [f"{shortened(it, _LONGEST_NAME)} {cell(known[it])}" for it in known if it in shown]
    return f"{name}: {', '.join(cells)}" if cells else name


def _centre(segments: "Segments", number: int) -> str:
    """Give a centre that is in the data's own units, and is not the mean in the table."""
    centres = segments.found.centres
    differs = segments.method == "fuzzy" or segments.metric == "manhattan"
    if centres is None or not (differs and segments.prepared.is_as_given):
        return ""
    pairs = zip(segments.feature_names, centres[number].tolist(), strict=True)
    return listed([f"{name} {cell(value)}" for name, value in pairs], most=_TYPICAL_CELLS)


def _rule(text: str, precision: float, coverage: float) -> str:
    return f"{text}: {share(precision)} of these, {share(coverage)} of the segment"


def description(segments: "Segments", portrait: Portrait) -> list[tuple[str, str]]:
    """Return what there is to say of one segment, each part under its heading."""
    traits = ", ".join(_trait(segments, portrait.number, it) for it in portrait.traits[:_TRAITS])
    rules = segments.rules_of(portrait.number)
    best = rules.select("rule", "precision", "coverage").head(1).rows()
    parts = [
        ("Stands out", traits),
        (
            "Columns" if is_sparse(segments.matrix) else "Words",
            ", ".join(map(cell, portrait.words)),
        ),
        *(("Rule", _rule(*rule)) for rule in best),
        ("Centre", _centre(segments, portrait.number)),
        ("Medoid" if segments.method == "medoids" else "Typical", _typical(segments, portrait)),
    ]
    return [(heading, text) for heading, text in parts if text]


def summary(segments: "Segments") -> str:
    """Return it all but the table, as plain text."""
    lines = [headline(segments), *findings(segments), *segments.cautions]
    for portrait in segments.portraits[:MOST_DESCRIBED]:
        lines += ["", title(portrait, segments.noun)]
        lines += [f"  {heading}: {text}" for heading, text in description(segments, portrait)]
    if segments.k > MOST_DESCRIBED:
        lines += ["", f"And {counted(segments.k - MOST_DESCRIBED, 'more segment')}, in .portraits."]
    lines += ["", *(note.text for note in segments.notes)] if segments.notes else []
    return "\n".join(map(printable, lines))
