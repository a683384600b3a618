"""What the page says of segments."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from shoal.report.cards import card, in_words, name_of
from shoal.report.glossary import heading
from shoal.report.listing import Cell, Column, Listing, fitting, number_cell, what_is_listed
from shoal.report.plots.heat import TOP
from shoal.report.run import python_call, shown_path
from shoal.report.segment_figures import segment_figures
from shoal.report.sheets import contact_sheets
from shoal.tables.wording import counted, shortened
from shoal.workflows.segments import narration
from shoal.workflows.segments.figures import figures, share
from shoal.workflows.segments.labelled import LABEL_COLUMN
from shoal.workflows.segments.result import Segments

_MOST_CARDS = 30


def segments_page(found: Segments) -> dict[str, Any]:
    """Return the content of the page."""
    noun, portraits = found.noun, found.portraits[:_MOST_CARDS]
    sheets = contact_sheets(found, len(portraits))
    cards = [card(found, *each) for each in zip(portraits, sheets, strict=True)]
    hidden = found.sizes[len(cards) :]
    remarks = [f"These are the first {len(cards)} of the {found.k:,}."] if len(hidden) else []
    if any(each.traits for each in cards):
        remarks.append(f"“Here” is a segment's mean or share, and “All” is that of all {noun}s.")
    if found.rfm is not None:
        remarks.append("Recency is in days, frequency in orders, and spend is net of returns.")
    if found.collection is not None:
        remarks.append("Each sheet runs from a segment's most typical picture to its least.")
    path = found.prepared.table.path
    table, table_remark = _every_column(found, len(cards))
    comparisons, evidence = segment_figures(found)
    return {
        "kind": "Segments",
        "noun": noun,
        "k": found.k,
        "headline": f"{counted(found.k, 'segment')} in {counted(len(found.labels), noun)}",
        "lede": _lede(found, noun),
        "cautions": found.cautions,
        "cards": cards,
        "rest": hidden.sum() / len(found.labels),
        "remark": " ".join(remarks),
        "overview": _overview(found, noun) if len(hidden) else None,
        "comparisons": comparisons,
        "table": table,
        "table_remark": table_remark,
        "findings": narration.findings(found),
        "terms": list(_terms(found)),
        "evidence": evidence,
        "steps": [f"Found {narration.headline(found)}", *(note.text for note in found.notes)],
        "command": python_call(
            "segment", "data" if path is None else repr(shown_path(path)), found.arguments
        ),
    }


def _lede(found: Segments, noun: str) -> str:
    if found.k == 1:
        return f"All the {noun}s are in one segment."
    largest, *_, smallest = sorted(found.portraits, key=lambda portrait: -portrait.size)
    if share(largest.share) == share(smallest.share):
        return f"Each has about {share(largest.share)} of the {noun}s."
    sentences = []
    for which, portrait in ("largest", largest), ("smallest", smallest):
        *others, last = in_words(portrait, found.prepared.preparation.roles) or [""]
        traits = f"{', '.join(others)} and {last}" if others else last
        size = f"The {which} has {share(portrait.share)} of the {noun}s"
        sentences.append(f"{size}, and stands out for {traits}." if traits else f"{size}.")
    return " ".join(sentences)


def _overview(found: Segments, noun: str) -> Listing:
    """Return a row for each segment, where there are too many for cards."""
    roles = found.prepared.preparation.roles
    columns = [Column("Segment", numeric=True), Column("Stands out for")]
    columns += [Column(heading("count", noun), numeric=True), Column("Share", numeric=True)]
    rows = (
        [
            Cell(str(portrait.number), str(portrait.number)),
            Cell(name_of(portrait, roles)),
            number_cell("count", portrait.size),
            number_cell("support", portrait.share),
        ]
        for portrait in found.portraits
    )
    return Listing("overview", columns, fitting(rows, share=0.2), "Name a trait", stacks=False)


def _terms(found: Segments) -> Iterator[tuple[str, str]]:
    if found.choice is not None:
        yield "k", "is the number of segments."
        yield "SSE", "adds up how far rows lie from the middle of their segment, squared."
    if found.silhouette is not None:
        yield "Separation", "is how much nearer rows are to their own segment than to the next."
    if found.stability is not None:
        yield "Stability", "is how much of each segment comes back when a sample is segmented anew."


def _every_column(found: Segments, k: int) -> tuple[Listing | None, str]:
    """Return a table of the first `k` segments, if the heat map cannot hold every line."""
    contrasts = found.contrasts.filter(pl.col(LABEL_COLUMN) < k).sort(
        LABEL_COLUMN, maintain_order=True
    )
    lines = contrasts.group_by("column", "level", maintain_order=True).agg(
        "value", pl.col("overall").first()
    )
    if lines.height <= TOP:
        return None, ""
    roles = found.prepared.preparation.roles

    def cells(
        column: str, level: str | None, values: list[float | None], overall: float
    ) -> list[Cell]:
        values = [*values, overall]
        if level is None:
            name, texts = shortened(column), figures(values, roles[column])
        else:
            name = f"{shortened(column)}: {shortened(level)}"
            texts = ["" if value is None else share(value) for value in values]
        keys = (None if value is None else f"{value:.8g}" for value in values)
        return [Cell(name), *map(Cell, texts, keys)]

    rows = fitting((cells(*line) for line in lines.iter_rows()), share=0.3)
    columns = [Column(str(number), numeric=True, segment=number) for number in range(k)]
    columns = [Column("Column"), *columns, Column("All", numeric=True)]
    remark = "The mean of each number, and the share of each category."
    remark = f"{remark} {what_is_listed(len(rows), lines.height)}".strip()
    return Listing("columns", columns, rows, "Name a column", stacks=False, first=8), remark
