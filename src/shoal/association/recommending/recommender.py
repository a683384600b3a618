"""The public door to recommendations."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from shoal.association.baskets import Baskets, as_baskets, held_rows
from shoal.association.columns import frame_of
from shoal.association.naming import Naming, codes_among, suggestion
from shoal.association.recommending.partners import Partners, find_partners
from shoal.association.recommending.votes import pick_items
from shoal.association.results import Recommendations
from shoal.association.rows import MISSING, Rows, check_lengths
from shoal.association.rules.measures import ratios
from shoal.association.thresholds import optional_limit, whole_number
from shoal.association.vocabulary import as_list
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.tables.wording import counted, listed, warn


class Recommender:
    """Suggests what else belongs in a cart, and gives the rule behind each suggestion.

    Every item in a cart votes for others through its rules "baskets with this also have that".
    A rule counts for more if it is confident, rests on many baskets, and holds in short ones.

    Parameters
    ----------
    min_count
        The fewest baskets that a rule must hold in.
    max_rules
        How many of its strongest rules each item keeps. None keeps all.
    n_jobs
        The number of threads, by default one for each core. It never changes a result.

    Examples
    --------
    >>> baskets = [["pasta", "sauce"], ["pasta", "sauce", "wine"], ["tea"]]
    >>> picks = Recommender().fit(baskets).recommend(["pasta"]).to_polars()
    >>> picks.select("item", "antecedent", "confidence").rows()
    [('sauce', ['pasta'], 1.0), ('wine', ['pasta'], 0.5)]
    """

    def __init__(
        self, *, min_count: int = 1, max_rules: int | None = 100, n_jobs: int | None = None
    ) -> None:
        self.min_count = whole_number("min_count", min_count)
        self.max_rules = optional_limit("max_rules", max_rules)
        self.n_jobs = n_jobs
        self._partners: Partners | None = None

    def fit(self, baskets: Baskets | Iterable[Iterable[Any]]) -> Self:
        """Learn the rules of `Baskets`, or of anything that `Baskets.from_lists` takes."""
        threads = Threads(self.n_jobs)
        baskets = as_baskets(baskets)
        least = min(self.min_count, len(baskets) + 1)
        rows = held_rows(baskets, "Recommending")
        check_lengths(rows)
        self._partners = find_partners(rows, baskets.counts, least, self.max_rules, threads)
        self._vocabulary, self._counts = baskets.vocabulary, baskets.counts
        self._n_baskets = len(baskets)
        self._naming = Naming(baskets.vocabulary, baskets.any_case, baskets.item_of)
        return self

    def recommend(self, cart: Any | Iterable[Any], n: int = 5) -> Recommendations:
        """Rank the items that go best with a cart, and are not in it.

        Parameters
        ----------
        cart
            An item, or several, named as for `association_rules`. Those that were in no basket are
            left out, with a warning.
        n
            The most items to return. There are fewer if the cart's rules lead to no more.

        Returns
        -------
        Recommendations
            Each `item` with its `score`, the best first, and then the `antecedent`, `count`,
            `support`, `confidence`, `lift` and `leverage` of the strongest rule that leads to it.
        """
        columns = self._columns(Baskets.from_lists([as_list(cart)]), n)
        del columns["cart"], columns["rank"]
        return Recommendations(frame_of(columns), self._n_baskets, self.min_count)

    def recommend_many(
        self, carts: Baskets | Iterable[Iterable[Any]], n: int = 5
    ) -> Recommendations:
        """Do as `recommend` does, for each of many carts.

        The result starts with two more columns: `cart`, its position from 0, and `rank`, from 1.
        """
        columns = self._columns(as_baskets(carts), n)
        return Recommendations(frame_of(columns), self._n_baskets, self.min_count)

    def _columns(self, carts: Baskets, n: int) -> dict[str, Any]:
        partners = self._partners
        if partners is None:
            raise InputError("The recommender has learnt nothing yet. Call fit(baskets) first.")
        n = whole_number("n", n)
        picks = pick_items(partners, self._known_items(carts), n, Threads(self.n_jobs))
        owners = np.repeat(np.arange(len(carts)), np.diff(picks.starts))
        antecedents = np.searchsorted(partners.starts, picks.rules, "right") - 1
        both = partners.counts[picks.rules].astype(np.int64)
        measures = ratios(
            self._n_baskets, both, self._counts[antecedents], self._counts[picks.items]
        )
        vocabulary = self._vocabulary
        return {
            "cart": owners,
            "rank": np.arange(len(owners)) - picks.starts[owners] + 1,
            "item": vocabulary.column(vocabulary.cells[picks.items]),
            "score": picks.scores,
            "antecedent": vocabulary.lists(vocabulary.cells[antecedents, None]),
            "count": both,
            **dict(zip(("support", "confidence", "lift", "leverage"), measures, strict=True)),
        }

    def _known_items(self, carts: Baskets) -> Rows:
        """Give the carts' items the codes of the rules, in order, so that votes add up alike."""
        if not isinstance(carts.rows, Rows):
            raise InputError("Carts in parts have no order to answer in. Give them in memory.")
        codes = codes_among(self._naming, carts.vocabulary)
        if (codes == MISSING).any():
            unknown = carts.vocabulary.labels.filter(codes == MISSING).to_list()
            hint = suggestion(self._vocabulary, unknown[0]) if len(unknown) == 1 else ""
            warn(
                f"Left out {counted(len(unknown), 'item')} that no basket had: "
                f"{listed(list(map(str, unknown)), most=5)}.{hint}"
            )
        firsts, items = np.arange(len(carts) + 1) << 32, codes[carts.rows.codes]
        lines = np.sort(
            (np.repeat(firsts[:-1], np.diff(carts.rows.starts)) | items)[items != MISSING]
        )
        # Two spellings may stand for one item.
        lines = np.concatenate([lines[:1], lines[1:][lines[1:] != lines[:-1]]])
        return Rows(np.searchsorted(lines, firsts), lines.astype(np.uint32))

    def __repr__(self) -> str:
        if self._partners is None:
            return "<Recommender: not fitted>"
        rules, baskets = (
            counted(len(self._partners.items), "rule"),
            counted(self._n_baskets, "basket"),
        )
        return f"<Recommender: {rules} from {baskets}>"
