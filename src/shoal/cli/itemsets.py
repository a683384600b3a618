"""`shoal itemsets`: the sets of items that many baskets hold."""

from typer import Context

from shoal.cli import options
from shoal.cli.running import running


def itemsets(
    context: Context,
    file: options.BasketFile,
    min_support: options.MinSupport = None,
    min_count: options.MinCount = None,
    max_len: options.MaxLen = None,
    basket: options.BasketColumn = None,
    item: options.ItemColumn = None,
    output: options.Output = None,
    show: options.Show = 20,
    max_results: options.MaxResults = options.MAX_RESULTS,
    separator: options.Separator = None,
    encoding: options.Encoding = "utf-8",
    n_jobs: options.Jobs = None,
) -> None:
    """List the sets of items that are often in one basket.

    Give --min-support or --min-count. The most frequent sets come first.
    """
    with running(context, file, output, n_jobs) as screen:
        from shoal.association.itemsets.frequent import frequent_itemsets
        from shoal.cli.basket_summary import read_baskets, show_itemsets
        from shoal.compute.progress import progress_bar

        baskets = read_baskets(file, basket, item, separator, encoding)
        with progress_bar(screen.notes):
            found = frequent_itemsets(
                baskets,
                min_support=min_support,
                min_count=min_count,
                max_len=max_len,
                max_results=max_results,
                n_jobs=n_jobs,
            )
        show_itemsets(screen, baskets, found, show)
