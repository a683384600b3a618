"""Documents as vectors: TF-IDF of their words, reduced to its main themes.

A word is a run of letters, marks and digits, so any language that separates its words will do.
Words that are nearly everywhere are dropped by their counts, which needs no list for the language.
(Latent semantic analysis: Deerwester, Dumais, Furnas, Landauer and Harshman 1990)
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.errors import InputError

_WORD = r"\p{L}[\p{L}\p{M}\p{N}]+"
_MOST_WORDS = 10_000
_COMMONEST_SHARE = 0.5
MOST_THEMES = 100
_MOST_TELLING = 8
_ROUNDING = 1e-9
# Rounded, the themes take a third of the room in a saved model.
_DECIMALS = 4


class Bag(NamedTuple):
    """The `counts` of the words of some documents: a frame of row, word and count."""

    n_rows: int
    counts: pl.DataFrame


def bag_of_words(texts: pl.Series) -> Bag:
    """Count the words of each text, in lower case."""
    words = pl.col("text").str.normalize("NFKC").str.to_lowercase().str.extract_all(_WORD)
    rows = texts.alias("text").to_frame().lazy().with_row_index("row").select("row", word=words)
    counts = rows.explode("word").drop_nulls().group_by("row", "word").len("count")
    return Bag(len(texts), counts.collect())


def _inverse_lengths(squares: Array) -> Array:
    return np.asarray(1 / np.sqrt(np.where(squares > 0, squares, 1)))


def _tf_idf(bag: Bag, words: list[str], rarities: Array) -> Any:
    """Return (1 + log count) * rarity, as a sparse matrix with rows of length 1 or 0."""
    from scipy.sparse import csr_array

    places = bag.counts["word"].cast(pl.Enum(words), strict=False).to_physical()
    found = bag.counts.with_columns(word=places).drop_nulls()
    rows, columns = (found[name].to_numpy().astype(np.int64) for name in ("row", "word"))
    values = (1 + np.log(found["count"].to_numpy())) * rarities[columns]
    matrix = csr_array((values, (rows, columns)), shape=(bag.n_rows, len(words)))
    # The counts come in no fixed order, and sums must.
    matrix.sort_indices()
    lengths = _inverse_lengths(matrix.power(2).sum(axis=1))
    matrix.data *= np.repeat(lengths, np.diff(matrix.indptr))
    return matrix


class TextCoder(NamedTuple):
    """A document's TF-IDF times `themes`, a row for each word, and brought to length `factor`."""

    name: str
    role: str
    words: list[str]
    rarities: Array
    themes: Array
    factor: float = 1.0

    @property
    def features(self) -> list[str]:
        return [f"{self.name} theme {number + 1}" for number in range(self.width)]

    @property
    def width(self) -> int:
        return int(self.themes.shape[1])

    def count_wordless(self, bag: Bag) -> int:
        """Count the documents that have no known word."""
        return (
            bag.n_rows - bag.counts["row"].filter(bag.counts["word"].is_in(self.words)).n_unique()
        )

    def encode(self, bag: Bag) -> Array:
        """Return the features. They are all zero for a document with no known word."""
        places: Array = _tf_idf(bag, self.words, self.rarities) @ self.themes
        return places * (self.factor * _inverse_lengths(np.square(places).sum(axis=1)))[:, None]


def _vocabulary(bag: Bag) -> tuple[list[str], Array]:
    """Return the words that may tell documents apart, and the rarity of each."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    documents = pl.col("documents")
    # A word of one document links it to no other, and might give away that document in a model.
    shared = bag.counts.group_by("word").len("documents").filter(documents > 1)
    for wanted in (
        ~pl.col("word").is_in(sorted(ENGLISH_STOP_WORDS)),
        documents < bag.n_rows,
        documents <= _COMMONEST_SHARE * bag.n_rows,
    ):
        fewer = shared.filter(wanted)
        shared = fewer if 2 * fewer.height > shared.height else shared
    kept = shared.sort("documents", "word", descending=[True, False]).head(_MOST_WORDS)
    return kept["word"].to_list(), 1 + np.log((1 + bag.n_rows) / (1 + kept["documents"].to_numpy()))


def learn_text(name: str, bag: Bag) -> TextCoder:
    """Choose the words of a column of documents, and find its themes."""
    from sklearn.utils.extmath import randomized_svd

    words, rarities = _vocabulary(bag)
    if not words:
        raise InputError(
            f"No two rows of column {name!r} have a word in common. "
            "`text` needs documents, in a language that separates its words."
        )
    n_themes = min(MOST_THEMES, bag.n_rows, len(words))
    # The themes are rounded to fewer digits than float32 has.
    weights = _tf_idf(bag, words, rarities).astype(np.float32)
    themes = np.ascontiguousarray(randomized_svd(weights, n_themes, random_state=0)[2].T, float)
    return TextCoder(name, "text", words, rarities, themes.round(_DECIMALS))


def weighted_words(bag: Bag) -> tuple[Any, list[str]]:
    """Return the TF-IDF of some documents, and the word of each of its columns."""
    words, rarities = _vocabulary(bag)
    return _tf_idf(bag, words, rarities), words


def telling_words(weights: Any, words: list[str], labels: Array, k: int) -> list[list[str]]:
    """Return the words whose mean of sparse `weights` in each cluster most exceeds the rest's."""
    found = []
    totals = weights.sum(axis=0)
    for number, size in enumerate(np.bincount(labels, minlength=k)):
        inside = weights[labels == number].sum(axis=0)
        excess = inside / max(size, 1) - (totals - inside) / max(len(labels) - size, 1)
        telling = np.flatnonzero(excess > _ROUNDING)
        best = telling[np.argsort(-excess[telling], kind="stable")[:_MOST_TELLING]]
        found.append([words[word] for word in best])
    return found
