"""`shoal rules`: what else is in a basket that holds certain items, or is not."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Context, Option

from shoal.cli import basket_input, options, reporting, tracing
from shoal.cli.options import split_names
from shoal.cli.running import running
from shoal.errors import InputError

if TYPE_CHECKING:
    from shoal.association.results import Rules
    from shoal.cli.screen import Screen

_Names = list[str] | None
_Mode = Literal["discover", "complete", "negative"]

_LISTS = ("antecedent", "consequent", "antecedent_has", "consequent_has", "measures", "forms")
_ALWAYS = (
    *("antecedent", "consequent", "antecedent_has", "measures", "max_len", "min_confidence"),
    *("min_lift", "alpha", "n_jobs"),
)
_COMPLETE = (
    *("min_support", "min_count", "consequent_has", "min_len", "max_antecedent"),
    *("max_consequent", "correction", "algorithm", "max_results"),
)
# The further flags that each way of mining takes, and how to get to it from another.
_OWN_FLAGS: dict[_Mode, tuple[tuple[str, ...], str]] = {
    "complete": (
        (*_COMPLETE, "drop_redundant"),
        "rules with a threshold. Give `min_support` or `min_count` too",
    ),
    "discover": (
        ("size_test", "max_basket"),
        "rules with no threshold. Leave out one or the other",
    ),
    "negative": (
        (*_COMPLETE, "forms", "min_expected", "no_test", "size_test"),
        "negative rules. Give `negative` too",
    ),
}


def _items(purpose: str, *names: str) -> Any:
    return Option(*names, metavar="A,B", help=purpose)


def _number(purpose: str, metavar: str = "N") -> Any:
    return Option(metavar=metavar, help=purpose)


@basket_input.reads_baskets
def rules(
    context: Context,
    file: options.BasketFile,
    consequent: Annotated[
        _Names,
        _items(
            "The outcome: the items, or columns, that Y may be made of.",
            "--consequent",
            "--outcome",
        ),
    ] = None,
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Find rules within each group, such as a segment or shop."),
    ] = None,
    min_support: options.MinSupport = None,
    min_count: options.MinCount = None,
    min_confidence: Annotated[
        float | None,
        _number(
            "The least share of baskets with X that also have Y. "
            "[default: 0.5 with a threshold, else 0]",
            "SHARE",
        ),
    ] = None,
    min_lift: Annotated[
        float | None, _number("The least confidence, as a multiple of Y's own support.", "RATIO")
    ] = None,
    min_len: Annotated[int | None, _number("The fewest items in X and Y together.")] = None,
    max_len: Annotated[
        int | None,
        _number(
            "The most items in X and Y together. [default: 3 with no threshold, 2 with --negative]"
        ),
    ] = None,
    max_antecedent: Annotated[int | None, _number("The most items in X.")] = None,
    max_consequent: Annotated[int | None, _number("The most items in Y.")] = None,
    antecedent: Annotated[_Names, _items("The items, or columns, that X may be made of.")] = None,
    antecedent_has: Annotated[_Names, _items("Items that X must have.")] = None,
    consequent_has: Annotated[_Names, _items("Items that Y must have.")] = None,
    drop_redundant: Annotated[
        bool,
        Option("--drop-redundant", help="Leave out a rule if a part of its X is as confident."),
    ] = False,
    alpha: Annotated[
        float | None,
        _number(
            "Keep what is significant at this level. "
            "[default: 0.05 with no threshold or with --negative]",
            "LEVEL",
        ),
    ] = None,
    correction: Annotated[
        Literal["bonferroni", "bh", "none"],
        Option(help="How --alpha allows for many tests. bh is Benjamini-Hochberg."),
    ] = "bonferroni",
    size_test: Annotated[
        bool,
        Option(help="With no threshold or --negative, leave out what basket sizes explain."),
    ] = True,
    max_basket: Annotated[
        int | None, _number("With no threshold, leave out baskets with more items than this.")
    ] = None,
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
    sort: Annotated[
        str | None,
        Option(
            metavar="MEASURE",
            help="What to order by, the best first: lift, confidence, support, leverage, "
            "p_adjusted or any of --measures. [default: leverage with no threshold, p_value with "
            "--negative, else lift]",
        ),
    ] = None,
    output: options.Output = None,
    report: reporting.Report = None,
    trace: tracing.Trace = False,
    trace_rows: tracing.TraceRows = None,
    show: options.Show = 20,
    algorithm: options.Algorithm = "auto",
    max_results: options.MaxResults = options.MAX_RESULTS,
    n_jobs: options.Jobs = None,
) -> None:
    """Find rules: baskets with X also have Y.

    With no threshold, it chooses the support and shows a shortlist of what is significant. With
    --min-support or --min-count, which applies to X and Y together, it finds every rule.
    """
    with (
        running(context, file, output, n_jobs, also_writes=[report]) as screen,
        reporting.page(context, screen) as page,
    ):
        from shoal.cli.rule_summary import sorting_measures

        mode: _Mode = "discover" if min_support is None and min_count is None else "complete"
        mode = "negative" if negative else mode
        settings = _settings(context, mode)
        is_tested = not no_test and (mode != "complete" or alpha is not None)
        usual = {"discover": "leverage", "negative": "p_value" if is_tested else "lift"}
        order = sort or usual.get(mode, "lift")
        settings["measures"] = [*settings.get("measures", ()), *sorting_measures(order, is_tested)]
        if mode == "discover":
            page.write(_discover(context, screen, settings, show, order))
        else:
            page.write(_mine(context, screen, settings, show, order), by=order)


def _discover(
    context: Context, screen: "Screen", settings: dict[str, Any], show: int, sort: str
) -> "Rules":
    from shoal.cli.discovery_summary import show_discovery
    from shoal.workflows.discovery.discover import discover_rules

    measures, baskets = settings.pop("measures"), basket_input.read_baskets(context)
    with tracing.steps(context, screen):
        found = discover_rules(baskets, **settings).with_measures(measures)
    if sort != "leverage":
        found = found.sort([sort, "leverage"])
    screen.save(found.to_polars())
    show_discovery(screen, context, found, show, sort, measures)
    return found


def _mine(
    context: Context, screen: "Screen", settings: dict[str, Any], show: int, sort: str
) -> "Rules":
    """Find and show all the rules that `settings` describe, in each group if there are any."""
    from shoal.association.ranking import TIES
    from shoal.association.rules.negative import negative_rules
    from shoal.association.rules.positive import association_rules
    from shoal.cli.rule_summary import show_negative_rules, show_rules
    from shoal.workflows.discovery.groups import split, stacked

    negative, baskets = context.params["negative"], basket_input.read_baskets(context)
    miner, groups, found = negative_rules if negative else association_rules, split(baskets), {}
    arguments: dict[str, Any] = settings | {"algorithm": tracing.algorithm(context, baskets)}
    for name, group in groups.items():
        title = None if name is None else f"{context.params['by']} = {name}"
        with tracing.steps(context, screen, title):
            found[name] = miner(group, **arguments)
    if screen.output is not None:
        found = {name: own.sort([sort, *TIES]) for name, own in found.items()}
        screen.save(stacked({name: own.to_polars() for name, own in found.items()}))
    for name, own in found.items():
        if name is not None:
            screen.say()
            screen.say(f"{context.params['by']} = {name}")
        summary = show_negative_rules if negative else show_rules
        summary(screen, groups[name], own, show, sort, settings)
    tables = {name: own.to_polars() for name, own in found.items()}
    whole = min(found.values(), key=lambda own: own.min_count).with_frame(stacked(tables))
    whole.n_baskets = sum(map(len, groups.values()))
    return whole


def _settings(context: Context, mode: _Mode) -> dict[str, Any]:
    """Turn the flags that were given into arguments. The library knows the others' defaults."""
    flags = context.params
    defaults = {option.name: option.default for option in context.command.params}
    given = {name: value for name, value in flags.items() if value not in (defaults[name], (), [])}
    if mode == "negative" and "drop_redundant" in given:
        raise InputError("`drop_redundant` is not for `negative` rules. Give one of the two.")
    own = (*_ALWAYS, *_OWN_FLAGS[mode][0])
    for names, purpose in _OWN_FLAGS.values():
        for name in names:
            if name in given and name not in own:
                flag = f"{name}=False" if given[name] is False else name
                raise InputError(f"`{flag}` is for {purpose}.")
    settings = {name: given[name] for name in own if name in given}
    settings |= {name: split_names(given[name]) for name in _LISTS if name in given}
    if settings.pop("no_test", False):
        if "alpha" in settings:
            raise InputError("Give either `alpha` or `no_test`, not both.")
        settings["alpha"] = None
    return settings
