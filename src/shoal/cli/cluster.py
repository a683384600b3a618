"""`shoal cluster`: segments of similar rows."""

from contextlib import closing
from typing import Annotated, Literal

from typer import Context, Option

from shoal.cli import cluster_flags, options, reporting, tracing
from shoal.cli.running import running
from shoal.errors import ShoalError

Method = Literal[
    "kmeans", "fuzzy", "medoids", "ward", "average", "complete", "single", "diana", "bisecting"
]


@options.sharing(
    cluster_flags.preparation_flags,
    cluster_flags.method_flags,
    cluster_flags.rfm_flags,
    options.reading_flags,
    options.scale_flags,
)
def cluster(
    context: Context,
    file: options.TableFile,
    k: Annotated[
        int | None, Option("-k", metavar="N", help="The number of segments. [default: chosen]")
    ] = None,
    columns: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The only columns to use. [default: all that describe a row]"),
    ] = None,
    exclude: Annotated[list[str] | None, Option(metavar="A,B", help="Columns not to use.")] = None,
    text: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Cluster by the words of this column.")
    ] = None,
    method: Annotated[Method, Option(help="How to find the segments.")] = "kmeans",
    metric: Annotated[
        str,
        Option(
            metavar="NAME",
            help="How far apart rows are: euclidean, manhattan, cosine or correlation. Medoids and "
            "most hierarchies also take gower, hamming, jaccard, chebyshev, minkowski and "
            "precomputed.",
        ),
    ] = "euclidean",
    output: options.Output = None,
    report: reporting.Report = None,
    save: Annotated[
        str | None, Option(metavar="MODEL.json", help="Save the model, for shoal assign.")
    ] = None,
    save_rows: Annotated[
        bool, Option("--save-rows", help="Let the model hold real rows, such as medoids.")
    ] = False,
    trace: tracing.Trace = False,
    trace_rows: tracing.TraceRows = None,
    n_jobs: options.Jobs = None,
) -> None:
    """Group the similar rows of a table, and describe each group.

    Columns are prepared and the number of segments is chosen. Notes say what was done, and which
    flag changes it. The whole result is every row of the input, in order, plus a cluster column.

    FILE may be a folder of pictures, to group them by shape, colour and texture.
    """
    start = context.params["init"]
    with (
        running(context, file, output, n_jobs, [start], [save, report]) as screen,
        reporting.page(context, screen) as page,
    ):
        from shoal.cli.cluster_summary import show_notes, show_saved, show_segments
        from shoal.cluster.distances import plain_name
        from shoal.tables.write import holds_types
        from shoal.workflows.segments.centres import check_may_save
        from shoal.workflows.segments.segment import segment

        arguments = cluster_flags.segment_arguments(context.params) | options.scale(context)
        if save is not None:
            check_may_save(method, plain_name(metric, context.params["p"]), save_rows=save_rows)
        with tracing.steps(context, screen):
            segments = segment(file, **arguments, **options.reading(context)._asdict())
        with closing(segments):
            show_notes(screen, context, segments)
            if output is not None:
                screen.save(segments.assigned.frames(types=holds_types(output)))
        # A model that cannot be saved must not cost the run its other results.
        refusal = None
        if save is not None:
            try:
                segments.save(save, save_rows=save_rows)
                show_saved(screen, segments, save)
            except ShoalError as error:
                refusal = ShoalError(f"All is done but for saving the model. {error}")
        show_segments(screen, segments)
        page.write(segments)
        if refusal is not None:
            raise refusal
