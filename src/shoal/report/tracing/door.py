"""The public door to traces, and the observer that hands each run to the trace of its method."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from shoal.association.events import Mining
from shoal.association.results import Rules
from shoal.association.rules.splits import Criteria
from shoal.cluster.choosing.result import KChoice
from shoal.cluster.constrained.fit import Constrained
from shoal.cluster.fuzzy.fit import FuzzyTask
from shoal.cluster.kmeans.fit import KMeansTask
from shoal.cluster.kmeans.lloyd import Round
from shoal.cluster.kmeans.passes import SpreadPartition
from shoal.cluster.medoids.search import MedoidsTask
from shoal.compute.aside import side_work
from shoal.compute.observer import Compiling, Observer, Progress, observing
from shoal.compute.parameters import whole_number
from shoal.compute.progress import bar_hidden
from shoal.errors import InputError
from shoal.report.tracing import rules, tables
from shoal.report.tracing.board import MOST_ROWS, Board
from shoal.report.tracing.fuzzy import FuzzyTrace
from shoal.report.tracing.hierarchy import HierarchyTrace
from shoal.report.tracing.itemsets import ItemsetsTrace
from shoal.report.tracing.kmeans import KMeansTrace, show_constrained, show_pass
from shoal.report.tracing.medoids import MedoidsTrace
from shoal.report.tracing.rows import Roster
from shoal.workflows.discovery.result import Discovery
from shoal.workflows.segments.learning import Prepared
from shoal.workflows.segments.result import Segments


class Tracer:
    """The observer that writes a trace. It only ever reads what an event holds."""

    def __init__(
        self,
        write: Callable[[str], None],
        trace_rows: int | None = None,
        names: Iterable[object] | None = None,
        phrase: Callable[[str], str] = str,
    ) -> None:
        if trace_rows is not None:
            trace_rows = whole_number("trace_rows", trace_rows, least=0)
            if trace_rows > MOST_ROWS:
                raise InputError(
                    f"`trace_rows` must be at most {MOST_ROWS}, not {trace_rows:,}. "
                    "Trace a part of the data."
                )
        if not isinstance(names, Iterable | None):
            raise InputError(f"`names` must list a name for each row, not {names!r}.")
        self._roster = Roster(
            Board(write, trace_rows, phrase), None if names is None else list(names)
        )
        self._hierarchies = HierarchyTrace(self._roster)
        self._run: list[Observer] = []

    def __call__(self, event: object) -> None:
        # These two are the only events that come from other threads.
        if isinstance(event, Progress | Compiling) or side_work():
            return
        board, roster = self._roster.board, self._roster
        match event:
            case KMeansTask():
                self._run = [KMeansTrace(roster, event)]
            case FuzzyTask():
                self._run = [FuzzyTrace(roster, event)]
            case MedoidsTask():
                self._run = [MedoidsTrace(roster, event)]
            case Mining():
                self._run = [ItemsetsTrace(board, event)]
            case Criteria() if isinstance(search := self._run[0], ItemsetsTrace):
                self._run.append(rules.RulesTrace(search.shop, event))
            case Round(partition=SpreadPartition()):
                show_pass(roster, event)
            case Constrained():
                show_constrained(roster, event)
            case KChoice():
                tables.show_choice(board, event)
            case Prepared():
                roster.in_table = tables.introduce(board, event)
            case Segments():
                roster.in_table = None
            case Discovery():
                rules.show_discovery(board, event)
            case _:
                self._hierarchies(event)
                for follow in self._run:
                    follow(event)
        if isinstance(event, Rules) and "antecedent_negated" in event.to_polars():
            rules.show_negative(board, event)


@contextmanager
def trace(
    *,
    names: Iterable[object] | None = None,
    trace_rows: int | None = None,
    file: TextIO | None = None,
) -> Iterator[None]:
    """Print the steps of each clustering or mining inside a `with` block, as they are taken.

    The steps are those of the run itself, whose result is the same as without a trace.

    Parameters
    ----------
    names : iterable, optional
        A name for each row that is clustered. By default they are x0, x1 and so on, and in a table
        they are its identifiers, or else #1, #2 and so on.
    trace_rows : int, optional
        The most rows, or baskets, whose steps are shown in full, up to 200. With more, each step is
        summarised. By default 20, and 10 for tables of the distance between each two rows.
    file : text file, optional
        Where to write. By default, to standard output.

    Examples
    --------
    >>> from shoal import linkage
    >>> with trace(names="ABC"):
    ...     tree = linkage([[0], [1], [5]], "single")
    Single linkage: 3 rows, by Euclidean distance
      Two clusters are as far apart as their two nearest rows.
         A  B
      B  1
      C  5  4
    <BLANKLINE>
    Merge 1: A and B, at 1
      to C: min(5, 4) = 4
         {A, B}
      C       4
    <BLANKLINE>
    Merge 2: {A, B} and C, at 4
    """
    if not (file is None or hasattr(file, "write")):
        raise InputError(f"`file` must be a file that is open for writing text, not {file!r}.")

    @bar_hidden()
    def write(line: str) -> None:
        print(line, file=file or sys.stdout, flush=True)

    with observing(Tracer(write, trace_rows, names)):
        yield
