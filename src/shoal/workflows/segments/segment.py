"""`segment` from end to end: read, prepare, choose k, cluster."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from inspect import signature
from typing import TYPE_CHECKING, Any, Literal

from shoal.compute.observer import Progress, report
from shoal.compute.parameters import whole_number
from shoal.compute.threads import Threads
from shoal.errors import InputError, ShoalError
from shoal.tables.frames import library_of
from shoal.tables.large import LargeTable
from shoal.tables.reading import Reading
from shoal.tables.table import Table
from shoal.tables.wording import counted
from shoal.workflows.segments.counting import choose_and_cluster
from shoal.workflows.segments.large.opening import Room
from shoal.workflows.segments.large.preparing import prepare_parts
from shoal.workflows.segments.large.result import segment_parts
from shoal.workflows.segments.learning import prepare
from shoal.workflows.segments.methods import Method, checked_method, cluster
from shoal.workflows.segments.model import coded
from shoal.workflows.segments.recipe import checked_recipe
from shoal.workflows.segments.result import Segments
from shoal.workflows.segments.sources import (
    check_sparse,
    checked_rfm,
    customers_of,
    read_source,
    sample_of,
    with_every_column,
)
from shoal.workflows.segments.starts import Start, read_start, rows_at, start_centres

if TYPE_CHECKING:
    from shoal.workflows.pictures.collection import Collection

Names = str | Sequence[str] | None

_LISTS = ("exclude", "include", "text", "categorical", "numeric")
_STEPS = ("scale", "log", "clip", "fill", "weights", "pca")


def _checked_k(k: Any, start: Start | None, n_rows: float) -> int | None:
    count = None if k is None else whole_number("k", k)
    if start is not None:
        given = start.table.cells.height
        if count not in (None, given):
            raise InputError(f"`k` is {count:,}, but `init` has {counted(given, 'centre')}.")
        count = given
    if count is not None and count > n_rows:
        raise InputError(
            f"`k` is {count:,}, but there are only {counted(int(n_rows), 'row')}. Ask for fewer."
        )
    return count


@contextmanager
def _calling_it_k() -> Iterator[None]:
    """Let the errors of the algorithms name the parameter that the caller knows."""
    try:
        yield
    except ShoalError as error:
        error.args = (str(error).replace("`n_clusters`", "`k`"),)
        raise


@cache
def _defaults() -> dict[str, Any]:
    parameters = signature(segment).parameters
    return Reading()._asdict() | {name: it.default for name, it in parameters.items()}


def _without_defaults(arguments: dict[str, Any]) -> dict[str, Any]:
    defaults, given = _defaults(), {**arguments, **arguments["options"]}
    return {
        name: value
        for name, value in given.items()
        if name not in ("data", "options") and repr(value) != repr(defaults[name])
    }


def segment(
    data: Any,
    k: int | None = None,
    method: str = "kmeans",
    columns: Names = None,
    exclude: Names = None,
    text: Names = None,
    *,
    include: Names = None,
    categorical: Names = None,
    numeric: Names = None,
    scale: str | None = None,
    log: Names | Literal[False] = None,
    clip: float | None = None,
    fill: str | float | Mapping[Any, Any] = "median",
    weights: Mapping[str, float] | None = None,
    pca: float | None = None,
    rfm: bool | Mapping[str, Any] = False,
    metric: str = "euclidean",
    p: float = 2.0,
    init: Any = None,
    min_size: int | None = None,
    max_size: int | None = None,
    m: float | None = None,
    random_state: Any = 0,
    memory: int | str | None = None,
    scheduler: str | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Segments:
    """Group the similar rows of a table, and describe each group in the table's own units.

    Identifiers, constants, dates and free text are set aside. Gaps are filled, long tails are
    shortened, and columns are put on one scale. The result's `notes` say what was done, and each
    step has a parameter. Every row gets a segment.

    Parameters
    ----------
    data
        A file, a folder of them, a pandas, Polars, Arrow or Dask table, a 2-D array, a list of
        texts, or a sparse matrix, which is clustered as it is. Or a folder of pictures, with
        "shape", "colour" and "texture" unscaled, and reduced by `pca` to 40.
    k : int, optional
        The number of segments. By default it is chosen.
    method : str, default="kmeans"
        Or "fuzzy", "medoids", "ward", "average", "complete", "single", "diana" or "bisecting".
    columns, exclude, include : str or list of str, optional
        The only columns to use; columns not to use; and columns to use that would be set aside.
    text : str or list of str, optional
        Columns of documents, to cluster by their words. Other columns are then used only if named.
    categorical, numeric : str or list of str, optional
        Columns to use as categories, or as numbers, whatever they look like.
    scale : {"auto", "standard", "range", "none"}, optional
        "standard" is z-scores, and "auto" adds `log` and `clip`. "range" runs from 0 to 1. "none"
        takes the numbers as they are, and no categories unless named. The default is "auto", but
        "none" for arrays, given centres, and metrics that scaling would spoil, such as "cosine".
    log : str, list of str or False, optional
        The columns to put on a log-like scale. By default, those with a skew above 2.
    clip : float, optional
        How many standard deviations out to cap outliers, 3 by default. 0 caps none.
    fill : "median", "mean", number or dict, default="median"
        What fills gaps among numbers. A dict says so by column, and may give a category's filling.
    weights : dict, optional
        A factor for some columns, applied after scaling.
    pca : int or float, optional
        Reduce to this many principal components, or to those with this share of the variance.
    rfm : bool or dict, default=False
        Take the rows for order lines, and segment their customers. A dict holds arguments of `rfm`.
    metric : str, default="euclidean"
        Any metric of `pairwise_distances` that the method allows. `p` is Minkowski's power.
    init : array, table, file or str, optional
        Starting centres in the data's own units, which turn scaling and refinement off. Or the name
        of one of the method's seedings.
    min_size, max_size : int, optional
        Limits on the rows in each segment, for k-means.
    m : float, optional
        The fuzziness. By default 2, or lower if centres would merge.
    random_state : int, generator or None, default=0
        The seed. None gives another result each time.
    memory : str or int, optional
        A file or a memory-mapped array that would take more than this, 2 GB by default, is read in
        parts, as Dask's collections are. Only k-means and fuzzy c-means can work in parts.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers are to read the file and do the work.
    n_jobs : int or None, default=None
        How many threads to use. None is every usable core. It never changes the result.
    **options
        How to read a file, as for `read_table`.

    Returns
    -------
    Segments
        With `.k`, `.labels`, `.profile()`, `.rules()`, `.assign(new_rows)` and `.save(path)`.

    Examples
    --------
    >>> import polars as pl
    >>> from shoal import segment
    >>> shoppers = pl.DataFrame({"visits": [1, 2, 3, 20, 22], "spend": [10, 14, 12, 900, 800]})
    >>> segment(shoppers).profile().rows()
    [(0, 3, 0.6, 2.0, 12.0), (1, 2, 0.4, 21.0, 850.0)]
    """
    given = dict(locals())
    threads, reading, lines = Threads(n_jobs), Reading.of(options), checked_rfm(rfm)
    limits = {"min_size": min_size, "max_size": max_size}
    how = checked_method(
        method, metric, p=p, m=m, **limits, init=init, random_state=random_state, n_jobs=n_jobs
    )
    preparing = ("columns", *_LISTS, *_STEPS, "rfm", "init" if how.has_start else "")
    check_sparse(data, how.metric, [it for it in _without_defaults(given) if it in preparing])
    # Customers are held in memory, however many their lines are.
    room = Room(memory, scheduler, how.obstacle if lines is None else None)
    with ExitStack() as stack, _calling_it_k():
        source, collection = read_source(data, reading, room, threads, stack, how.metric)
        report(Progress("Preparing the columns", 0))
        if lines is not None:
            lines = with_every_column(source, lines)
            source = customers_of(source, lines)
            stack.close()
        segments = _segments_of(source, collection, lines, how, given, stack)
    report(segments)
    return segments


def _segments_of(
    source: Table | LargeTable,
    collection: "Collection | None",
    lines: dict[str, Any] | None,
    how: Method,
    given: dict[str, Any],
    stack: ExitStack,
) -> Segments:
    """Prepare and cluster a table, as the arguments that `segment` was `given` ask."""
    table, columns, threads = sample_of(source), given["columns"], Threads(how.n_jobs)
    # The first column of such a table names the rows, and the others describe them.
    is_derived = lines is not None or collection is not None
    if is_derived:
        columns = columns or table.cells.columns[1:]
    start = read_start(given["init"], table)
    k = _checked_k(given["k"], start, table.cells.height if table is source else math.inf)
    if columns is None and start is not None and start.named:
        columns = start.table.cells.columns
    lists = {"columns": columns} | {name: given[name] for name in _LISTS}
    steps = {name: given[name] for name in _STEPS}
    recipe = checked_recipe(table, lists, metric=how.metric, has_centres=bool(start), **steps)
    if lines is not None:
        recipe = recipe._replace(roles=dict.fromkeys(recipe.candidates, "number") | recipe.roles)
    if collection is not None:
        components = recipe.pca or collection.n_components(recipe.candidates)
        recipe = recipe._replace(scale=given["scale"] or "none", pca=components)

    spread = prepare_parts(source, recipe, threads) if isinstance(source, LargeTable) else None
    prepared = prepare(table, recipe, threads) if spread is None else spread.sample
    if is_derived:
        prepared = prepared._replace(identifier=table.cells.columns[0])
    if start is not None:
        centres = start_centres(start, prepared, threads)
        how = how._replace(
            init=rows_at(centres, prepared.matrix) if how.name == "medoids" else centres
        )
    report(prepared)
    report(Progress("Clustering", 0))
    arguments = _without_defaults(given)
    if spread is not None:
        return segment_parts(spread, how, k, arguments, stack)
    rows: Any = coded(prepared.preparation, how.metric, prepared.columns, prepared.matrix)
    if how.metric == "gower":
        rows = prepared.preparation.mixed(rows)
    found, choice = choose_and_cluster(how, rows) if k is None else (cluster(how, rows, k), None)
    data = given["data"]
    is_pandas = library_of(data) == "pandas" and data.ndim == 2 and not is_derived
    # From pandas 3, a copy that shares the cells is not changed if the caller's frame is.
    frame = data.copy(deep=sys.modules["pandas"].__version__ < "3") if is_pandas else None
    return Segments(prepared, how, rows, found, choice, arguments, lines, collection, frame)
