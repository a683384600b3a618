"""The figures of `shoal.report.plots`, as one would write them with Matplotlib and its friends."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.cluster import hierarchy
from sklearn.decomposition import PCA

from shoal.report.plots import color


def elbow(ks: Any, scores: Any, ax: Axes) -> None:
    ax.plot(ks, scores, marker="o")
    ax.set(xlabel="Number of clusters, k", ylabel="Score")


silhouette_by_k = elbow


def silhouettes(values: Any, labels: Any, ax: Axes) -> None:
    top = 0
    for cluster in np.unique(labels):
        own = np.sort(values[labels == cluster])
        edges = top + np.arange(len(own) + 1)
        ax.fill_betweenx(edges, 0, np.r_[own[0], own], lw=0, fc=color(cluster))
        ax.text(-0.05, top + len(own) / 2, str(cluster))
        top += len(own) + len(values) // 50
    ax.axvline(values.mean(), ls="--")
    ax.set(yticks=[], xlabel="Silhouette of each row")


def memberships(shares: Any, ax: Axes) -> None:
    order = np.lexsort((-shares.max(axis=1), shares.argmax(axis=1)))
    # A polygon with a corner for each of many rows takes Matplotlib seconds.
    order = order[:: max(len(order) // 400, 1)]
    colors = [color(cluster) for cluster in range(shares.shape[1])]
    ax.stackplot(np.arange(len(order)), shares[order].T, colors=colors, lw=0, step="mid")
    ax.set(xticks=[], ylabel="Membership of each row")


def clusters(rows: Any, labels: Any, ax: Axes) -> None:
    pca = PCA(2)
    points = np.asarray(pca.fit_transform(rows))
    ax.scatter(*points.T, 5, labels, cmap="tab10", lw=0)
    first, second = (f"Component ({share:.0%})" for share in pca.explained_variance_ratio_)
    ax.set(xticks=[], yticks=[], xlabel=first, ylabel=second)


def dendrogram(merges: Any, ax: Axes) -> None:
    top = {"truncate_mode": "lastp", "p": 24} if len(merges) >= 2_000 else {}
    hierarchy.dendrogram(merges, ax=ax, no_labels=30 < len(merges) < 2_000, **top)
    ax.set_ylabel("Height of merge")


def profiles(contrasts: Any, ax: Axes) -> None:
    strengths, values = (
        contrasts.pivot("cluster", index="column", values=name) for name in ("strength", "value")
    )
    mesh = ax.pcolormesh(strengths.drop("column").to_numpy(), cmap="PuOr_r", vmin=-2, vmax=2)
    for (line, place), value in np.ndenumerate(values.drop("column").to_numpy()):
        ax.text(place + 0.5, line + 0.5, f"{value:.1f}", ha="center", va="center")
    ax.set_yticks(np.arange(values.height) + 0.5, values["column"])
    ax.figure.colorbar(mesh, ax=ax)


def rule_scatter(rules: Any, ax: Axes) -> None:
    table = rules.to_polars()
    dots = ax.scatter(table["support"], table["confidence"], 5, table["lift"], lw=0)
    ax.set(xlabel="Support", ylabel="Confidence")
    ax.figure.colorbar(dots, ax=ax, label="Lift")


def itemset_bars(itemsets: Any, ax: Axes) -> None:
    table = itemsets.to_polars().head(15)
    bars = ax.barh([", ".join(items) for items in table["itemset"].to_list()], table["support"])
    ax.bar_label(bars, fmt="{:.1%}")
    ax.set(xticks=[], xlabel="Support")
