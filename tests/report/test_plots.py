from io import BytesIO
from itertools import combinations

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from scipy import sparse
from scipy.cluster import hierarchy

from shoal import InputError, choose_k, cut
from shoal.report import plots

RULES = pl.DataFrame(
    {
        "antecedent": [["a"], ["x"], ["a", "c"]],
        "consequent": [["b"], ["y"], ["b"]],
        "support": [0.1, 0.2, 0.3],
        "confidence": [0.5, 0.6, 0.7],
        "lift": [3.0, 2.0, 1.0],
    }
)


def contrasts(k, columns):
    return pl.DataFrame(
        {"cluster": c, "column": name, "level": None, "value": c + 0.5, "overall": 1.0}
        | {"strength": 2.0 if line == c * 7 else 0.1}
        for line, name in enumerate(columns)
        for c in range(k)
    )


def texts(artists):
    return [artist.get_text() for artist in artists]


def colors_of(collection):
    return [to_hex(color) for color in collection.get_facecolors()]


def strokes(ax):
    """Return each straight line of a dendrogram, as its two ends, with its colour."""
    links = ax.collections[0]
    paths = zip(links.get_paths(), links.get_colors(), strict=True)
    return [
        (line[:2], to_hex(color)) for it, color in paths for line in it.vertices.reshape(-1, 3, 2)
    ]


def blobs(rows, columns, k):
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % k
    return 8 * rng.normal(size=(k, columns))[labels] + rng.normal(size=(rows, columns)), labels


EVERY_PLOT = {
    "elbow": lambda **ax: plots.elbow([1, 2, 3], [9, 2, 1], chosen=2, **ax),
    "by_k": lambda **ax: plots.silhouette_by_k([1, 2, 3], [None, 0.5, -0.1], **ax),
    "silhouettes": lambda **ax: plots.silhouettes([0.5, -0.2, 0.1], [0, 1, 1], **ax),
    "clusters": lambda **ax: plots.clusters(*blobs(30, 4, 3), **ax),
    "profiles": lambda **ax: plots.profiles(contrasts(2, "ab"), **ax),
    "dendrogram": lambda **ax: plots.dendrogram([[0, 1, 1, 2], [2, 3, 5, 3]], height=2, **ax),
    "memberships": lambda **ax: plots.memberships([[0.9, 0.1], [0.3, 0.7]], **ax),
    "scatter": lambda **ax: plots.rule_scatter(RULES, **ax),
    "network": lambda **ax: plots.rule_network(RULES.to_pandas(), **ax),
    "bars": lambda **ax: plots.itemset_bars(RULES.rename({"antecedent": "itemset"}), **ax),
}


@pytest.mark.parametrize("name", EVERY_PLOT)
def test_a_plot_draws_on_the_axes_given_and_changes_no_setting(name, ax):
    before = dict.copy(matplotlib.rcParams)
    assert EVERY_PLOT[name](ax=ax) is ax
    assert ax.has_data()
    assert dict.copy(matplotlib.rcParams) == before


def test_with_no_axes_each_plot_has_a_figure_of_its_own():
    from matplotlib import pyplot

    first, second = EVERY_PLOT["elbow"](), EVERY_PLOT["elbow"]()
    assert first.figure is not second.figure is pyplot.gcf()
    pyplot.close("all")


def test_a_cluster_has_one_colour_in_every_figure():
    points, labels = [[0, 0], [0, 1], [0, 2], [9, 9], [9, 8], [30, 0]], [0, 0, 0, 1, 1, 2]
    expected = [plots.color(cluster) for cluster in range(3)]
    scatter, bands, tree, shares = Figure().subplots(4)
    dots = plots.clusters(points, labels, ax=scatter).collections[0]
    drawn = dict(zip(map(tuple, dots.get_offsets().tolist()), colors_of(dots), strict=True))
    assert [drawn[tuple(point)] for point in points] == [expected[label] for label in labels]
    assert colors_of(plots.silhouettes(np.ones(6), labels, ax=bands).collections[0]) == expected
    assert colors_of(plots.memberships(np.eye(3), ax=shares).collections[0])[::3] == expected
    Z = hierarchy.linkage(points)
    plots.dendrogram(Z, n_clusters=3, ax=tree)
    feet = {line[0, 0]: color for line, color in strokes(tree) if line[0, 1] == 0}
    rows = map(int, texts(tree.get_xticklabels()))
    assert [feet[x] for x in range(6)] == [expected[labels[row]] for row in rows]


# Machado, Oliveira and Fernandes 2009, at full severity, on linear RGB.
@pytest.mark.parametrize(
    "vision",
    [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ],
    ids=["protanopia", "deuteranopia", "tritanopia"],
)
def test_ten_colours_stay_apart_for_colour_blind_readers(vision):
    linear = np.array([to_rgb(plots.color(cluster)) for cluster in range(10)]) ** 2.2
    to_xyz = [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]
    x, y, z = np.cbrt(to_xyz @ np.clip(vision @ linear.T, 0, 1))
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    assert min(np.linalg.norm(a - b) for a, b in combinations(lab, 2)) > 10


def test_the_chosen_k_is_marked_on_its_curve(ax):
    choice = choose_k(blobs(90, 2, 3)[0], range(1, 7))
    curve, _, dot = choice.plot(ax=ax).lines
    assert curve.get_ydata().tolist() == choice.scores["sse"].to_list()
    assert dot.get_xydata().tolist() == [[3, choice.scores["sse"][2]]]
    curve = choice.plot("silhouette", ax=Figure().subplots()).lines[0]
    assert curve.get_ydata()[1:].tolist() == choice.scores["silhouette"][1:].to_list()


@pytest.mark.parametrize("columns", [5, 40])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_map_has_the_principal_components(form, columns, ax):
    points, labels = blobs(200, columns, 4)
    left, spreads, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    given = form(points + 100)
    drawn = plots.clusters(given, labels, ax=ax).collections[0].get_offsets().data
    assert (given != form(points + 100)).sum() == 0
    assert np.allclose(np.sort(abs(drawn), axis=0), np.sort(abs(left * spreads)[:, :2], axis=0))
    assert f"{spreads[0] ** 2 / (spreads**2).sum():.0%}" in ax.get_xlabel()


@pytest.mark.parametrize(("scale", "origin"), [(1, 1e5), (1e30, 0), (1e-30, 0)])
def test_the_map_of_float32_rows_is_that_of_float64(scale, origin):
    points, labels = blobs(200, 40, 4)
    rows = (scale * points + origin).astype(np.float32)
    narrow, wide = (
        plots.clusters(own, labels, ax=Figure().subplots()).collections[0].get_offsets().data
        for own in (rows, rows.astype(float))
    )
    assert np.allclose(narrow, wide, atol=1e-3 * scale)


@pytest.mark.parametrize("points", [np.ones((4, 3)), np.ones((1, 5)), np.arange(4.0)[:, None]])
def test_the_map_takes_equal_rows_one_row_and_one_column(points, ax):
    dots = plots.clusters(points, np.zeros(len(points), int), ax=ax).collections[0].get_offsets()
    assert dots.shape == (len(points), 2)
    assert np.isfinite(dots).all()


def test_a_million_rows_are_sampled_and_a_tiny_cluster_is_kept(ax):
    labels = np.zeros(1_000_000, int)
    labels[[5, 500_000]] = 1
    plots.clusters(np.column_stack([labels, np.arange(len(labels))]), labels, ax=ax)
    assert colors_of(ax.collections[0]).count(plots.color(1)) == 2
    assert ax.get_title("right").endswith("of 1,000,000 rows")
    assert 9_000 < len(ax.collections[0].get_offsets()) < 11_000


def area(path):
    x, y = path.vertices.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def test_bands_keep_the_mean_of_many_rows_in_few_corners(ax):
    shares = np.random.default_rng(0).dirichlet([1, 2, 3], 50_000)
    paths = plots.memberships(shares, ax=ax).collections[0].get_paths()
    colors = np.array(colors_of(ax.collections[0]))
    areas = np.array([area(path) for path in paths])
    drawn = [areas[colors == plots.color(cluster)].sum() for cluster in range(3)]
    assert np.allclose(drawn, shares.mean(axis=0))
    assert sum(len(path.vertices) for path in paths) < 6_000


def test_a_chain_of_two_thousand_rows_is_drawn_whole(ax):
    Z = hierarchy.linkage(np.arange(2000.0)[:, None] ** 2, "single")
    lines = strokes(plots.dendrogram(Z, ax=ax))
    assert sorted(line[0, 0] for line, _ in lines if line[0, 1] == 0) == list(range(2000))


def test_the_dendrogram_has_the_links_of_scipy(ax):
    Z = hierarchy.linkage(blobs(25, 2, 3)[0], "average")
    theirs = hierarchy.dendrogram(Z, no_plot=True)
    lines = [line for line, _ in strokes(plots.dendrogram(Z, ax=ax))]
    corners = np.column_stack([np.ravel(theirs["icoord"]) / 10 - 0.5, np.ravel(theirs["dcoord"])])
    assert texts(ax.get_xticklabels()) == theirs["ivl"]
    sides = np.lib.stride_tricks.sliding_window_view(corners.reshape(-1, 4, 2), 2, axis=1)
    theirs = np.sort(sides, axis=-1).reshape(-1, 4)
    ours = np.transpose(lines, (0, 2, 1)).reshape(-1, 4)
    assert sorted(ours.round(9).tolist()) == sorted(theirs.round(9).tolist())


def test_a_large_tree_is_truncated_and_its_cut_crosses_each_cluster_once(ax):
    Z = hierarchy.linkage(blobs(2_500, 2, 4)[0], "ward")
    plots.dendrogram(Z, n_clusters=4, ax=ax)
    sizes = [int(text.strip("()")) for text in texts(ax.get_xticklabels())]
    assert (len(sizes), sum(sizes)) == (24, 2_500)
    height = ax.lines[0].get_ydata()[0]
    assert (cut(Z, height=height) == cut(Z, n_clusters=4)).all()
    assert sum(line[0, 1] < height < line[1, 1] for line, _ in strokes(ax)) == 4


def test_profiles_keep_the_strongest_line_of_each_segment(ax):
    plots.profiles(contrasts(3, [f"c{line}" for line in range(40)]), top=3, ax=ax)
    assert texts(ax.get_yticklabels()) == ["c0", "c7", "c14"]
    assert texts(ax.texts)[4:8] == ["0.50", "1.50", "2.50", "1.00"]
    assert ax.get_xlabel() == "Not shown: 37 lines"


def test_many_rules_are_sampled_with_their_extremes(ax):
    values = np.random.default_rng(0).uniform(0.1, 0.5, (200_000, 3))
    values[77_777] = 0.9, 1.0, 50
    dots = plots.rule_scatter(pl.DataFrame(values, RULES.columns[2:]), ax=ax).collections[0]
    assert len(dots.get_array()) <= 10_006
    assert (*dots.get_offsets()[-1], dots.get_array()[-1]) == (0.9, 1.0, 50)


def test_the_network_keeps_families_together_and_points_at_consequents(ax):
    plots.rule_network(RULES, ax=ax)
    names = dict(zip(ax.get_yticks(), texts(ax.get_yticklabels()), strict=True))
    assert {names[line] for line in range(3)} == {"a", "b", "c"}
    arrows = [patch for patch in ax.patches if patch.get_arrowstyle().arrow == "-|>"]
    assert (len(ax.patches), len(arrows)) == (7, 3)
    assert [names[patch._path_original.vertices[-1, 1]] for patch in arrows] == ["b", "y", "b"]


def test_names_are_never_read_as_mathematics():
    names = [r"$\nosuch$", "$5 to $9"]
    rules = RULES.head(1).with_columns(antecedent=[names[0]], consequent=[names[1]], itemset=names)
    figure, picture = Figure(), BytesIO()
    grid = figure.subplots(5)
    plots.rule_network(rules, ax=grid[0])
    plots.itemset_bars(rules, ax=grid[1])
    plots.profiles(contrasts(2, names), ax=grid[2])
    plots.clusters(pl.DataFrame(np.eye(2), names), [0, 1], ax=grid[3])
    plots.dendrogram([[0, 1, 1, 2]], names=names, ax=grid[4])
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture, format="svg")
    assert [picture.getvalue().decode().count(name) for name in names] == [5, 5]


@pytest.mark.parametrize(
    ("draw", "arguments", "message"),
    [
        (plots.elbow, ([1, 2], [1]), "`ks` has 2 entries, but `sse` has 1"),
        (plots.elbow, (["a"], [1]), "`ks` must hold numbers"),
        (plots.silhouettes, ([], []), "`values` must be a sequence of numbers"),
        (plots.silhouettes, ([np.nan], [0]), "`values` holds NaN"),
        (plots.silhouettes, ([0, 1], [0]), "one label for each of the 2 rows"),
        (plots.clusters, (np.eye(2), ["a", "b"]), "cluster numbers from 0"),
        (plots.clusters, (np.eye(2), [0, -1]), "cluster numbers from 0"),
        (plots.clusters, ([[0, np.nan]], [0]), "NaN at row 0, column 1"),
        (plots.memberships, ([[0.5, 0.1]],), "add up to 1"),
        (plots.dendrogram, (np.eye(3),), "must be a linkage matrix"),
        (plots.rule_scatter, ([1, 2],), "the columns support, confidence, lift"),
    ],
)
def test_bad_input_is_named(draw, arguments, message, ax):
    with pytest.raises(InputError, match=message):
        draw(*arguments, ax=ax)


def test_rows_that_coincide_make_a_dot_as_large_as_theirs_together(ax):
    dots = plots.clusters([[0, 0]] * 3 + [[1, 1]], [0, 0, 0, 1], ax=ax).collections[0]
    areas = dict(zip(dots.get_offsets()[:, 0], dots.get_sizes(), strict=True))
    assert areas[0] == 3 * areas[1]


def test_long_means_that_would_look_alike_are_written_as_differences(ax):
    means = {"value": [1e6 + 16, 1e6], "overall": 1e6 + 8.5, "strength": [1, -1]}
    table = pl.DataFrame({"cluster": [0, 1], "column": "x", "level": None} | means)
    texts = [text.get_text() for text in plots.profiles(table, ax=ax).texts]
    assert texts[-3:] == ["+7.5", "-8.5", "1M"]


def test_one_rule_has_no_confidence_past_all_and_no_lift_but_its_own(ax):
    plots.rule_scatter(RULES.head(1).with_columns(confidence=1.0), ax=ax)
    assert max(tick for tick in ax.get_yticks() if tick <= ax.get_ylim()[1]) == pytest.approx(1)
    assert list(ax.figure.axes[1].get_yticks()) == [3]
