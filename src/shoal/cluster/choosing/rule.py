"""Which k the scores point to.

Where clusters are distinct, the SSE bends sharply at their number. Groups of clusters bend it
earlier too, and often win the silhouette, so the last sharp bend is taken. Most real tables have
none. Then the silhouette alone says 2 too often, and the elbow is a check on it.
"""

from typing import NamedTuple

from shoal.cluster.choosing.survey import FEW, Survey

_SHARP = 2.0
_SLIGHT = 1.5
# Where clusters hold few distinct rows, chance bends the curve by about this over their number.
_CHANCE = 8.0
# The usual marks of next to no structure, and of a strong one. (Kaufman and Rousseeuw 1990)
_WEAK_SILHOUETTE = 0.25
_STRONG_SILHOUETTE = 0.7
_NEAR_THE_END = 0.85


class Verdict(NamedTuple):
    """A number of clusters, and the grounds for it."""

    k: int
    clear: bool
    reason: str


def best(scores: dict[int, float], *, lowest: bool = False) -> int | None:
    """Return the k with the best score, the least such k in a tie, or None if there is none."""
    return min(scores, key=lambda k: scores[k] if lowest else -scores[k], default=None)


def _has_neighbours(survey: Survey, k: int) -> bool:
    return all(near in survey.sse for near in (k - 1, k + 1) if 1 <= near <= survey.limit)


def verdict(survey: Survey, ks: list[int]) -> Verdict:
    """Choose among `ks`, all of which the `survey` covers."""
    # Giving each of many distinct values its own cluster, such as each age, finds nothing.
    found = {k: bend for k, bend in survey.bend.items() if k in ks and (k <= FEW or survey.sse[k])}
    bends = {k: bend - _CHANCE * k / survey.n_distinct for k, bend in found.items()}
    sharp = [k for k, bend in bends.items() if bend >= _SHARP]
    if survey.limit == 1:
        return Verdict(1, True, "all rows being alike")
    if sharp:
        exact = _has_neighbours(survey, max(sharp))
        where = "" if exact else ", which may lie at a k near it that was not tried"
        return Verdict(max(sharp), exact, f"the last sharp bend in the SSE{where}")
    # On rows with no clusters the silhouette creeps up with k, so a large k needs more evidence.
    backed = {
        k: score
        for k, score in survey.silhouette.items()
        if k <= FEW or (bends.get(k, 0) >= _SLIGHT and score >= _WEAK_SILHOUETTE)
    }
    k, elbow = best(backed or survey.silhouette), survey.elbow
    if k is None:
        return Verdict(ks[0], False, "the only k tried")
    if elbow in ks and elbow > k:
        return Verdict(elbow, False, "the elbow of the SSE")
    among = "" if k == best(survey.silhouette) else f" up to k = {max(k, FEW)}"
    clear = survey.silhouette[k] >= _STRONG_SILHOUETTE and found.get(k, 0) >= _SLIGHT
    return Verdict(k, clear and _has_neighbours(survey, k), f"the best silhouette{among}")


def may_lie_beyond(survey: Survey, last: int) -> bool:
    """Say whether the silhouette is still improving near the `last` k, enough to look further."""
    k = best(survey.silhouette) or 0
    return k > _NEAR_THE_END * last and survey.silhouette[k] >= _WEAK_SILHOUETTE
