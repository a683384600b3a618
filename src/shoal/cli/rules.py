"""`shoal rules`: what else is in a basket that holds certain items."""

from typing import Annotated, Literal

from typer import Context, Option

from shoal.cli import options
from shoal.cli.running import running


def rules(
    context: Context,
    file: options.BasketFile,
    min_support: options.MinSupport = None,
    min_count: options.MinCount = None,
    min_confidence: Annotated[
        float, Option(metavar="SHARE", help="The least share of baskets with X that also have Y.")
    ] = 0.5,
    min_lift: Annotated[
        float | None,
        Option(metavar="RATIO", help="The least confidence, as a multiple of Y's own support."),
    ] = None,
    max_len: options.MaxLen = None,
    max_consequent: Annotated[int | None, Option(metavar="N", help="The most items in Y.")] = None,
    basket: options.BasketColumn = None,
    item: options.ItemColumn = None,
    sort: Annotated[
        Literal["lift", "confidence", "support", "leverage"],
        Option(help="The measure whose highest values come first."),
    ] = "lift",
    output: options.Output = None,
    show: options.Show = 20,
    max_results: options.MaxResults = options.MAX_RESULTS,
    separator: options.Separator = None,
    encoding: options.Encoding = "utf-8",
    n_jobs: options.Jobs = None,
) -> None:
    """Find rules: baskets with X also have Y.

    Give --min-support or --min-count, which applies to X and Y together.
    """
    with running(context, file, output, n_jobs) as screen:
        from shoal.association.rules.positive import association_rules
        from shoal.cli.basket_summary import read_baskets, show_rules
        from shoal.compute.progress import progress_bar

        baskets = read_baskets(file, basket, item, separator, encoding)
        with progress_bar(screen.notes):
            found = association_rules(
                baskets,
                min_support=min_support,
                min_count=min_count,
                min_confidence=min_confidence,
                min_lift=min_lift,
                max_len=max_len,
                max_consequent=max_consequent,
                max_results=max_results,
                n_jobs=n_jobs,
            )
        show_rules(screen, baskets, found, show, sort, min_confidence, min_lift)
