"""Which k the scores point to.

Where clusters are distinct, the SSE bends sharply at their number. Groups of clusters bend it
earlier too, and often win the silhouette, so the last sharp bend is taken. Columns of noise hide
that bend, but not the empty space between the clusters. Most real tables have neither. Then the
silhouette alone says 2 too often, and the elbow is a check on it.
"""

from typing import NamedTuple

from shoal.cluster.choosing.parting import PARTED
from shoal.cluster.choosing.survey import FEW, Survey

TINY_SHARE = 0.02
"""A cluster with less than this share of the rows is too small to be of much use."""

SHARP_BEND = 2.0

_SLIGHT = 1.5
# Where clusters hold few distinct rows, chance bends the curve by about this over their number.
_CHANCE = 8.0
# The usual marks of next to no structure, a fair one and a strong one.
# (Kaufman and Rousseeuw 1990)
WEAK_SILHOUETTE = 0.25
_FAIR_SILHOUETTE = 0.5
_STRONG_SILHOUETTE = 0.7
# With this much space between clusters, no other score may cut them up further.
_WIDELY_PARTED = 4.0
# Rows that take few values lie in separate heaps, which are no finding.
_DISTINCT_ROWS_TO_PART = 15


class Verdict(NamedTuple):
    """A number of clusters, and the grounds for it."""

    k: int
    clear: bool
    reason: str


def best(scores: dict[int, float], *, lowest: bool = False) -> int | None:
    """Return the k with the best score, the least such k in a tie, or None if there is none."""
    return min(scores, key=lambda k: scores[k] if lowest else -scores[k], default=None)


def picks_of(survey: Survey) -> dict[str, int | None]:
    """Return the k that each score would choose alone."""
    return {
        "elbow": survey.elbow,
        "silhouette": best(survey.silhouette),
        "calinski_harabasz": best(survey.calinski_harabasz),
        "davies_bouldin": best(survey.davies_bouldin, lowest=True),
    }


def _has_neighbours(survey: Survey, k: int) -> bool:
    return all(near in survey.sse for near in (k - 1, k + 1) if 1 <= near <= survey.limit)


def _without_a_bend(survey: Survey, ks: list[int], bends: dict[int, float]) -> tuple[int, str]:
    """Return a reasonable way to divide rows that fall into no distinct groups."""
    scores = survey.silhouette
    # On rows with no clusters the silhouette creeps up with k, so a large k needs more evidence.
    backed = {
        k: score
        for k, score in scores.items()
        if k <= FEW or (bends.get(k, 0) >= _SLIGHT and score >= WEAK_SILHOUETTE)
    } or scores
    backed = {k: s for k, s in backed.items() if not is_tiny(survey.smallest[k], k)} or backed
    k, elbow = best({k: s for k, s in backed.items() if s >= scores.get(k + 1, s)}), survey.elbow
    if elbow in backed and (k is None or elbow > k):
        return elbow, "the elbow of the SSE"
    k = k or best(backed)
    if k is None:
        return ks[0], "the only k tried"
    return k, "the best silhouette" if k == best(scores) else "a peak of the silhouette"


def _most_parted(survey: Survey, ks: list[int]) -> int:
    """Return the greatest k whose clusters all have empty space between them, or else 0."""
    possible = (k for k in ks if k * _DISTINCT_ROWS_TO_PART <= survey.n_distinct)
    return max((k for k in possible if survey.parting.get(k, 0) >= PARTED), default=0)


def is_tiny(share: float, k: int) -> bool:
    """Say whether one of `k` clusters, with this `share` of the rows, is tiny beside the others."""
    return share < min(TINY_SHARE, 0.2 / k)


def beyond_chance(bend: float, k: int, n_distinct: int) -> float:
    """Return a `bend` at `k`, less what chance gives among so few distinct rows."""
    return bend - _CHANCE * k / n_distinct


def verdict(survey: Survey, ks: list[int], *, erratic: bool = False) -> Verdict:
    """Choose among `ks`, all of which the `survey` covers.

    The SSE is `erratic` if the method does not minimise it. It then bends by chance too.
    """
    # Giving each of many distinct values its own cluster, such as each age, finds nothing.
    found = {k: bend for k, bend in survey.bend.items() if k in ks and (k <= FEW or survey.sse[k])}
    if erratic:
        found = {k: b for k, b in found.items() if survey.silhouette.get(k, 0) >= _FAIR_SILHOUETTE}
    bends = {k: beyond_chance(bend, k, survey.n_distinct) for k, bend in found.items()}
    sharp = [k for k, bend in bends.items() if bend >= SHARP_BEND]
    if survey.limit == 1:
        return Verdict(1, True, "all rows being alike")
    parted = _most_parted(survey, ks)
    if sharp and max(sharp) >= parted:
        exact = _has_neighbours(survey, max(sharp))
        where = "" if exact else ", which may lie at a k near it that was not tried"
        return Verdict(max(sharp), exact, f"the last sharp bend in the SSE{where}")
    k, reason = _without_a_bend(survey, ks, bends)
    if sharp or parted >= k or survey.parting.get(parted, 0) >= _WIDELY_PARTED:
        return Verdict(parted, _has_neighbours(survey, parted), "the gaps between the clusters")
    clear = survey.silhouette.get(k, 0) >= _STRONG_SILHOUETTE and found.get(k, 0) >= _SLIGHT
    return Verdict(k, clear and _has_neighbours(survey, k), reason)
