"""Which figures a page of segments has, at what size, and with what caption."""

from collections.abc import Iterator
from functools import partial

from shoal.report.figures import Figure, figure
from shoal.report.plots.heat import profiles_size
from shoal.report.plots.style import HEIGHT, WIDTH
from shoal.workflows.segments.result import Segments

# Bisecting stops at k. To draw its tree it would have to split on, down to single rows.
_MOST_BISECTED = 20_000

_CAPTIONS = {
    "profiles": (
        "Where they differ",
        "Each segment's mean or share, in the data's own units. The deeper the shade, the further "
        "it is from that of all, in standard deviations (SD).",
    ),
    "clusters": (
        "A map of the {noun}s",
        "Each dot is a {noun}, near those that are like it. Equal ones make a larger dot. On a "
        "flat map, segments may overlap and still be distinct.",
    ),
    "dendrogram": (
        "The family tree",
        "Groups of {noun}s join lower down the more alike they are. The dashed line cuts the tree "
        "into the segments.",
    ),
    "memberships": (
        "How {noun}s are shared",
        "Each line is a {noun}, divided among the segments. Those at the top of a band belong to "
        "it most firmly, and those at the bottom are borderline.",
    ),
    "silhouettes": (
        "How well each {noun} fits",
        "Each line is a {noun}. Near 1 it is deep inside its segment, near 0 on a border, and "
        "below 0 nearer to another.",
    ),
    "choice": (
        "Other numbers of segments: separation",
        "The mean silhouette for each number tried. Higher is better parted.",
    ),
    "elbow": (
        "Other numbers of segments: tightness",
        "More segments are always tighter. A good number is at a bend, after which they gain "
        "little.",
    ),
}


def segment_figures(found: Segments) -> tuple[list[Figure], list[Figure]]:
    """Return the figures that compare the segments, and those that are evidence for them."""
    comparisons, evidence = list(_comparisons(found)), list(_evidence(found))
    if sum(not each.wide for each in comparisons) % 2 and found.row_silhouettes is not None:
        # Figures stand in pairs, and the silhouettes belong as well to one section as to the other.
        comparisons.append(evidence.pop(0))
    return comparisons, evidence


def _figure(found: Segments, kind: str, size: tuple[float, float] = (WIDTH, HEIGHT)) -> Figure:
    title, caption = (text.format(noun=found.noun) for text in _CAPTIONS[kind])
    return figure(title, caption, partial(found.plot, kind), size)


def _comparisons(found: Segments) -> Iterator[Figure]:
    height = 1.2 * HEIGHT
    if found.contrasts.height and found.k > 1:
        size = profiles_size(found.contrasts)
        yield (profiles := _figure(found, "profiles", size))
        height = HEIGHT if profiles.wide else max(HEIGHT, min(size[1], WIDTH))
    yield _figure(found, "clusters", (WIDTH, height))
    too_long = found.method == "bisecting" and len(found.labels) > _MOST_BISECTED
    if found.found.linkage is not None and not too_long:
        yield _figure(found, "dendrogram")
    if found.membership is not None:
        yield _figure(found, "memberships")


def _evidence(found: Segments) -> Iterator[Figure]:
    if found.row_silhouettes is not None:
        yield _figure(found, "silhouettes")
    if found.choice is not None and found.choice.scores.height > 1:
        yield _figure(found, "choice")
        yield _figure(found, "elbow")
