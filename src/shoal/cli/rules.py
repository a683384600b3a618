"""`shoal rules`: what else is in a basket that holds certain items, or is not."""

from typing import Annotated, Any, Literal

from typer import Context, Option

from shoal.cli import basket_input, options
from shoal.cli.options import split_names
from shoal.cli.running import running
from shoal.errors import InputError

_Names = list[str] | None

_SETTINGS = (
    *("min_support", "min_count", "min_confidence", "min_lift", "min_expected", "min_len"),
    *("max_len", "max_antecedent", "max_consequent", "drop_redundant", "alpha", "correction"),
    *("algorithm", "max_results", "n_jobs"),
)
_LISTS = (
    *("antecedent", "consequent", "antecedent_has", "consequent_has"),
    *("ignore_items", "measures", "forms"),
)


def _items(purpose: str) -> Any:
    return Option(metavar="A,B", help=purpose)


def _number(purpose: str, metavar: str = "N") -> Any:
    return Option(metavar=metavar, help=purpose)


def rules(
    context: Context,
    file: options.BasketFile,
    min_support: options.MinSupport = None,
    min_count: options.MinCount = None,
    min_confidence: Annotated[
        float | None,
        _number(
            "The least share of baskets with X that also have Y. "
            "[default: 0.5, or 0 with --negative]",
            "SHARE",
        ),
    ] = None,
    min_lift: Annotated[
        float | None, _number("The least confidence, as a multiple of Y's own support.", "RATIO")
    ] = None,
    min_len: Annotated[int | None, _number("The fewest items in X and Y together.")] = None,
    max_len: Annotated[
        int | None, _number("The most items in X and Y together. [default: 2 with --negative]")
    ] = None,
    max_antecedent: Annotated[int | None, _number("The most items in X.")] = None,
    max_consequent: Annotated[int | None, _number("The most items in Y.")] = None,
    antecedent: Annotated[_Names, _items("The items, or columns, that X may be made of.")] = None,
    consequent: Annotated[_Names, _items("The items, or columns, that Y may be made of.")] = None,
    antecedent_has: Annotated[_Names, _items("Items that X must have.")] = None,
    consequent_has: Annotated[_Names, _items("Items that Y must have.")] = None,
    ignore_items: Annotated[_Names, _items("Items that no rule may have.")] = None,
    drop_redundant: Annotated[
        bool,
        Option("--drop-redundant", help="Leave out a rule if a part of its X is as confident."),
    ] = False,
    alpha: Annotated[
        float | None,
        _number("Keep what is significant at this level. [default: 0.05 with --negative]", "LEVEL"),
    ] = None,
    correction: Annotated[
        Literal["bonferroni", "bh", "none"],
        Option(help="How --alpha allows for many tests. bh is Benjamini-Hochberg."),
    ] = "bonferroni",
    measures: Annotated[
        _Names, _items("Further columns, such as conviction, jaccard, p_value, zhang or all.")
    ] = None,
    negative: Annotated[
        bool, Option("--negative", help="Find items that are rarely together. Needs no threshold.")
    ] = False,
    forms: Annotated[
        _Names,
        _items(
            "With --negative: not_y (X => not Y), not_x, neither or all. [default: not_y,not_x]"
        ),
    ] = None,
    min_expected: Annotated[
        float | None,
        _number(
            "With --negative, the fewest baskets that chance would give X and Y. [default: 10]"
        ),
    ] = None,
    no_test: Annotated[
        bool, Option("--no-test", help="With --negative, keep rules that are not significant.")
    ] = False,
    basket: options.BasketColumn = None,
    item: options.ItemColumn = None,
    table: basket_input.Table = False,
    bins: basket_input.Bins = None,
    edges: basket_input.Edges = None,
    columns: basket_input.Columns = None,
    exclude: basket_input.Exclude = None,
    keep_gaps: basket_input.KeepGaps = False,
    sort: Annotated[
        str | None,
        Option(
            metavar="MEASURE",
            help="What to order by, the best first: lift, confidence, support, leverage or any of "
            "--measures. [default: lift, or p_value with --negative]",
        ),
    ] = None,
    output: options.Output = None,
    show: options.Show = 20,
    algorithm: options.Algorithm = "auto",
    max_results: options.MaxResults = options.MAX_RESULTS,
    separator: options.Separator = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8",
    n_jobs: options.Jobs = None,
) -> None:
    """Find rules: baskets with X also have Y.

    Give --min-support or --min-count, which applies to X and Y together.
    """
    with running(context, file, output, n_jobs) as screen:
        from shoal.association.rules.negative import negative_rules
        from shoal.association.rules.positive import association_rules
        from shoal.cli.rule_summary import show_negative_rules, show_rules, sorting_measures
        from shoal.compute.progress import progress_bar

        settings = _settings(context.params)
        sort = sort or ("p_value" if negative and not no_test else "lift")
        settings["measures"] = [*settings.get("measures", ()), *sorting_measures(sort)]
        baskets = basket_input.read_baskets(context)
        with progress_bar(screen.notes):
            found = (negative_rules if negative else association_rules)(baskets, **settings)
        (show_negative_rules if negative else show_rules)(
            screen, baskets, found, show, sort, settings
        )


def _settings(flags: dict[str, Any]) -> dict[str, Any]:
    """Turn the flags that were given into arguments. The library knows the others' defaults."""
    settings = {name: flags[name] for name in _SETTINGS if flags[name] is not None}
    settings |= {name: split_names(flags[name]) for name in _LISTS if flags[name]}
    if not flags["negative"]:
        for name in ("forms", "min_expected", "no_test"):
            if name in settings or flags[name] is True:
                raise InputError(f"`{name}` is for negative rules. Give `negative` too.")
        return settings
    if settings.pop("drop_redundant"):
        raise InputError("`drop_redundant` is not for `negative` rules. Give one of the two.")
    if flags["no_test"] and "alpha" in settings:
        raise InputError("Give either `alpha` or `no_test`, not both.")
    return settings | ({"alpha": None} if flags["no_test"] else {})
