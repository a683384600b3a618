"""`shoal cluster`: groups of similar rows."""

from typing import Annotated, Literal

from typer import Argument, Context, Option

from shoal.cli.options import Decimal, Encoding, Jobs, Output, Separator, split_names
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
    method: Annotated[
        Literal["kmeans", "fuzzy"],
        Option(help="k-means, or fuzzy c-means, in which a row belongs partly to every cluster."),
    ] = "kmeans",
    metric: Annotated[
        Literal["euclidean", "manhattan", "cosine", "correlation"],
        Option(help="How far apart two rows are."),
    ] = "euclidean",
    scale: Annotated[
        Literal["standard", "none"] | None,
        Option(
            help="Z-scores, so that no column dominates, or the numbers as they are. "
            "[default: standard, but none for cosine and correlation]"
        ),
    ] = None,
    min_size: Annotated[
        int | None, Option(metavar="N", help="The fewest rows in a cluster.")
    ] = None,
    max_size: Annotated[int | None, Option(metavar="N", help="The most rows in a cluster.")] = None,
    m: Annotated[
        float | None,
        Option("--fuzziness", metavar="M", help="Above 1. [default: 2, or lower if centres merge]"),
    ] = None,
    random_state: Annotated[
        int, Option("--seed", metavar="N", help="The same seed gives the same clusters.")
    ] = 0,
    output: Output = None,
    separator: Separator = None,
    decimal: Decimal = None,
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
    """Group the similar rows of a table.

    The result is every row of the input, in order, with a cluster column added. A row with a
    missing value in a column that is used gets no cluster.
    """
    with running(context, file, output, n_jobs) as screen:
        from shoal.cli.cluster_methods import run_method
        from shoal.cli.cluster_summary import show_clusters
        from shoal.compute.progress import progress_bar
        from shoal.tables.features import prepare_features, with_labels
        from shoal.tables.read import read_cells
        from shoal.tables.write import holds_types

        # Cosine and correlation compare proportions within a row, which z-scores would destroy.
        scaling = scale or ("none" if metric in ("cosine", "correlation") else "standard")
        table = read_cells(file, separator=separator, header=header, encoding=encoding)
        features = prepare_features(
            table,
            columns=split_names(columns),
            exclude=split_names(exclude),
            scale=scaling,
            decimal=decimal,
        )
        with progress_bar(screen.notes):
            outcome = run_method(
                features.matrix,
                n_clusters,
                method,
                m,
                min_size,
                max_size,
                metric=metric,
                random_state=random_state,
                n_jobs=n_jobs,
            )
        if output is not None:
            screen.save(
                with_labels(
                    table,
                    features.rows,
                    outcome.labels,
                    outcome.membership,
                    types=holds_types(output),
                )
            )
        show_clusters(screen, table, features, scaling, outcome)
