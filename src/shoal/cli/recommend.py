"""`shoal recommend`: what else belongs in a cart."""

from typing import Annotated

from typer import Argument, Context, Option

from shoal.cli import basket_input, options
from shoal.cli.running import running
from shoal.errors import InputError


@basket_input.reads_baskets
def recommend(
    context: Context,
    file: options.BasketFile,
    cart: Annotated[
        list[str] | None, Argument(metavar="ITEM...", help="The items in the cart.")
    ] = None,
    carts: Annotated[
        str | None, Option(metavar="FILE", help="Many carts, one on each line, in place of ITEMs.")
    ] = None,
    n: Annotated[int, Option("-n", min=1, metavar="N", help="How many items for each cart.")] = 5,
    min_count: Annotated[
        int, Option(metavar="N", help="The fewest baskets that a rule must hold in.")
    ] = 1,
    max_rules: Annotated[
        int, Option(metavar="N", help="How many of its strongest rules each item keeps.")
    ] = 100,
    output: options.Output = None,
    show: Annotated[int, Option(min=0, metavar="N", help="With --carts, the rows to show.")] = 20,
    n_jobs: options.Jobs = None,
) -> None:
    """Suggest items for a cart, each with the rule behind it.

    The rules are learnt from the baskets in FILE. Put a name that has spaces in quotes.
    """
    with running(context, file, output, n_jobs, also_reads=[carts]) as screen:
        from shoal.association.recommending.recommender import Recommender
        from shoal.cli.cart_summary import check_cart, read_carts, show_cart, show_carts

        if bool(cart) == (carts is not None):
            raise InputError(
                "After the file, name either the items in a cart or a file of `carts`."
            )
        recommender = Recommender(min_count=min_count, max_rules=max_rules, n_jobs=n_jobs)
        baskets = basket_input.read_baskets(context)
        recommender.fit(baskets)
        if carts is None:
            items = check_cart(baskets, cart or [])
            show_cart(screen, items, recommender.recommend(items, n))
        else:
            lines = read_carts(baskets, carts, options.reading(context))
            show_carts(screen, lines, recommender.recommend_many(lines, n), show)
