"""The steps that come before the clustering of a table: what is clustered, and the choice of k."""

from collections.abc import Callable

import polars as pl

from shoal.cluster.choosing.result import KChoice
from shoal.report.tracing.board import Board, loss_figure, number
from shoal.tables.wording import counted, listed
from shoal.workflows.segments.learning import Prepared
from shoal.workflows.segments.numbers import NumberCoder

_KS_TO_EITHER_SIDE = 8


def _label_column(prepared: Prepared) -> str | None:
    """Return the table's first column, if it is not clustered and tells all the rows apart."""
    first = prepared.table.cells.to_series(0)
    is_text = first.dtype == pl.String and first.name not in prepared.columns
    return first.name if is_text and first.n_unique() == len(first) else None


def introduce(board: Board, prepared: Prepared) -> Callable[[int], str]:
    """Say what the numbers of the trace are, and return what names a row."""
    identifier = prepared.identifier or _label_column(prepared)
    board.heading(f"Columns: {listed(prepared.preparation.features, 10)}")
    coders = prepared.preparation.coders
    if any(isinstance(coder, NumberCoder) and coder.factor != 1 for coder in coders):
        board.hint("The numbers below are scaled. For the data's own, give `scale='none'`.")
    elif not prepared.is_as_given:
        board.say("The numbers below are features made from the columns.")
    board.say(f"Rows go by {'their place, from #1' if identifier is None else identifier}.")
    cells = None if identifier is None else prepared.table.cells[identifier].cast(pl.String)
    return lambda row: ("" if cells is None else cells[row] or "").strip() or f"#{row + 1}"


def show_choice(board: Board, choice: KChoice) -> None:
    """List the scores of each k that was tried."""
    board.heading("Choosing k: each is clustered and scored, with no steps shown")
    scores = choice.scores.select("k", "sse", "silhouette")
    near = scores.filter((pl.col("k") - choice.k).abs() <= _KS_TO_EITHER_SIDE)
    lines = [
        [
            str(k),
            loss_figure(sse),
            "" if silhouette is None else number(silhouette, 3),
            "chosen" * (k == choice.k),
        ]
        for k, sse, silhouette in near.rows()
    ]
    board.table(["k", "SSE", "silhouette", ""], lines, ">>><")
    if near.height < scores.height:
        board.say(
            f"Not listed: {counted(scores.height - near.height, 'other')}, up to {scores['k'][-1]}."
        )
    board.say(f"k = {choice.k}: {choice.reason}.")
