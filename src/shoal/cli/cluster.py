"""`shoal cluster`: groups of similar rows."""

from typing import Annotated, Literal

from typer import Argument, Context, Option

from shoal.cli.options import Encoding, Jobs, Output, Separator, split_names
from shoal.cli.running import running


def cluster(
    context: Context,
    file: Annotated[str, Argument(metavar="FILE", help="A table: CSV or Parquet, gzipped or not.")],
    n_clusters: Annotated[int, Option("-k", metavar="N", help="The number of clusters.")],
    columns: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The columns to use. [default: the numeric ones]"),
    ] = None,
    exclude: Annotated[list[str] | None, Option(metavar="A,B", help="Columns not to use.")] = None,
    scale: Annotated[
        Literal["standard", "none"],
        Option(help="Z-scores, so that no column dominates, or the numbers as they are."),
    ] = "standard",
    random_state: Annotated[
        int, Option("--seed", metavar="N", help="The same seed gives the same clusters.")
    ] = 0,
    output: Output = None,
    separator: Separator = None,
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="'.' or ','. [default: found from the numbers]")
    ] = None,
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header",
            help="Whether the first row names the columns. [default: unless it holds numbers]",
            show_default=False,
        ),
    ] = None,
    encoding: Encoding = "utf-8",
    n_jobs: Jobs = None,
) -> None:
    """Group the similar rows of a table, by k-means.

    The result is every row of the input, in order, with a cluster column added. A row with a
    missing value in a column that is used gets no cluster.
    """
    with running(context, file, output, n_jobs) as screen:
        from shoal.cli.cluster_summary import show_clusters
        from shoal.cluster.kmeans.fit import fit_kmeans
        from shoal.compute.progress import progress_bar
        from shoal.tables.features import prepare_features, with_labels
        from shoal.tables.read import read_cells
        from shoal.tables.write import holds_types

        table = read_cells(file, separator=separator, header=header, encoding=encoding)
        features = prepare_features(
            table,
            columns=split_names(columns),
            exclude=split_names(exclude),
            scale=scale,
            decimal=decimal,
        )
        with progress_bar(screen.notes):
            fit = fit_kmeans(features.matrix, n_clusters, random_state=random_state, n_jobs=n_jobs)
        if output is not None:
            screen.save(with_labels(table, features.rows, fit.labels, types=holds_types(output)))
        show_clusters(screen, table, features, scale, fit.labels, fit.centres, fit.inertia)
