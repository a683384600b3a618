"""Scoring items for carts: each item in a cart votes through its rules.

A vote is a power of the rule's strength, so that one strong rule outweighs a crowd of the weak ones
that lead from everything to the best sellers. The score is the root of the sum: the strength of the
rule if there is only one, and more if several agree.
"""

from typing import NamedTuple

import numpy as np

from shoal.association.recommending.partners import Partners
from shoal.association.recommending.ranking import offer, sort_best
from shoal.association.rows import Rows, starts_of
from shoal.compute.arrays import Array
from shoal.compute.kernel import kernel
from shoal.compute.threads import Threads

POWER = 4

_WORK_PER_VOTE = 30

_BALLOT = np.dtype([("votes", np.float64), ("strongest", np.float64), ("rule", np.int64)])


class Picks(NamedTuple):
    """Cart c has the picks from `starts[c]` to `starts[c + 1]`, the best first.

    A pick's rule is its strongest, as a place among the partners.
    """

    starts: Array
    items: Array
    scores: Array
    rules: Array


def pick_items(partners: Partners, carts: Rows, n: int, threads: Threads) -> Picks:
    """Choose up to `n` items for each cart, none of which it has."""
    n_items, n_carts = len(partners.starts) - 1, len(carts.starts) - 1
    n_rules = partners.starts[carts.codes + 1] - partners.starts[carts.codes]
    n_votes = np.diff(starts_of(n_rules)[carts.starts])
    starts = starts_of(np.minimum(n_votes, min(n, n_items)))
    size = starts[-1]
    room = Picks(starts, np.empty(size, np.uint32), np.zeros(size), np.empty(size, np.int64))

    def pick(span: slice) -> None:
        ballots, met = np.zeros(n_items, _BALLOT), np.empty(n_items + 1, np.uint32)
        _pick(partners, carts, span.start, span.stop, ballots, met, room)

    threads.map(pick, threads.spans(n_carts, 1 + _WORK_PER_VOTE * n_votes.sum() / max(n_carts, 1)))
    filled = room.scores > 0
    return Picks(starts_of(filled)[starts], *(column[filled] for column in room[1:]))


@kernel
def _pick(
    partners: Partners, carts: Rows, first: int, last: int, ballots: Array, met: Array, room: Picks
) -> None:
    """Fill the places of a range of carts in `room`. `ballots` has no votes before and after."""
    for cart in range(first, last):
        held = carts.codes[carts.starts[cart] : carts.starts[cart + 1]]
        n_met = 0
        for item in held:
            for rule in range(partners.starts[item], partners.starts[item + 1]):
                other, strength = (
                    partners.items[np.uint64(rule)],
                    partners.strengths[np.uint64(rule)],
                )
                ballot = ballots[other]
                met[np.uint64(n_met)] = other
                n_met += ballot.votes == 0
                ballot.votes += strength**POWER
                ballot.rule = rule if strength > ballot.strongest else ballot.rule
                ballot.strongest = max(strength, ballot.strongest)
        for item in held:
            ballots[item].votes = 0
        start, end = room.starts[cart], room.starts[cart + 1]
        items, scores = room.items[start:end], room.scores[start:end]
        n_kept = 0
        for other in met[:n_met]:
            if ballots[other].votes > 0:
                n_kept = offer(items, scores, n_kept, other, ballots[other].votes)
            ballots[other].votes = ballots[other].strongest = 0
        sort_best(items, scores, n_kept)
        for place in range(n_kept):
            scores[place] **= 1 / POWER
            room.rules[start + place] = ballots[items[place]].rule
