"""Which figure a result's `.plot()` draws, and from which of its fields."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from shoal.compute.parameters import one_of
from shoal.errors import InputError
from shoal.report import plots
from shoal.report.listing import MOST_ROWS
from shoal.report.plots.tree import BRANCHES
from shoal.report.ranking import distinct, leading, order_of

if TYPE_CHECKING:
    from shoal.association.results import Rules
    from shoal.cluster.choosing.result import KChoice
    from shoal.workflows.segments.result import Segments

# Each figure of a segmentation, and why there may be none.
_KINDS = {
    "clusters": "",
    "profiles": "",
    "silhouettes": "they need at least two segments, and more rows than segments",
    "choice": "`k` was given, so no other was tried",
    "elbow": "`k` was given, so no other was tried",
    "dendrogram": "that needs a hierarchy, such as `method='ward'`",
    "memberships": "that needs `method='fuzzy'`",
}


def plot_choice(choice: "KChoice", kind: str, ax: Axes | None) -> Axes:
    """Draw a score against k."""
    scores = choice.scores
    if one_of("kind", kind, ("elbow", "silhouette")) == "elbow":
        return plots.elbow(scores["k"], scores["sse"], chosen=choice.k, ax=ax)
    return plots.silhouette_by_k(scores["k"], scores["silhouette"], chosen=choice.k, ax=ax)


def plot_rules(found: "Rules", kind: str, ax: Axes | None) -> Axes:
    """Draw all the rules, or a network of those that would lead their report."""
    if one_of("kind", kind, ("scatter", "network")) == "scatter":
        return plots.rule_scatter(found, ax=ax)
    return plots.rule_network(distinct(leading(found, order_of(found), MOST_ROWS)), ax=ax)


def plot_segments(found: "Segments", kind: str, ax: Axes | None) -> Axes:
    """Draw one figure of a segmentation, or say why there is none of that kind."""
    match one_of("kind", kind, _KINDS):
        case "clusters":
            return _map(found, ax)
        case "profiles":
            roles = found.prepared.preparation.roles
            dates = [name for name, role in roles.items() if role == "date"]
            return plots.profiles(found.contrasts, dates=dates, ax=ax)
        case "silhouettes" if found.row_silhouettes is not None:
            rows, values = found.row_silhouettes
            return plots.silhouettes(values, found.labels[rows], ax=ax)
        case "elbow" if found.choice is not None:
            return plot_choice(found.choice, "elbow", ax)
        case "choice" if found.choice is not None:
            return plot_choice(found.choice, "silhouette", ax)
        case "dendrogram" if (merges := found.linkage_matrix) is not None:
            most = max(BRANCHES, 2 * found.k)
            # The summary and the cards count rows from 1.
            names = [str(row + 1) for row in range(len(merges) + 1)] if len(merges) < most else None
            return plots.dendrogram(
                merges, labels=found.labels, names=names, max_leaves=most, ax=ax
            )
        case "memberships" if found.membership is not None:
            return plots.memberships(found.membership[found.rows], ax=ax)
    raise InputError(f"There is no {kind!r} to draw: {_KINDS[kind]}.")


def _map(found: "Segments", ax: Axes | None) -> Axes:
    """Draw the prepared rows. One or two columns get axes, which should be in their own units."""
    names, labels = found.feature_names, found.labels[found.rows]
    if len(names) <= 2 and not found.prepared.is_as_given:
        values = found.values
        plain = all(column.dtype.is_float() and not column.has_nulls() for column in values)
        if plain and values.columns == names:
            return plots.clusters(values, labels, ax=ax)
        names = [f"{name} (as prepared)" for name in names]
    return plots.clusters(found.matrix, labels, columns=names, ax=ax)
