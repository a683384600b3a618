"""How good the default segments are: python -m benchmarks.segment_quality FOLDER."""

import argparse
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import shoal

POINTS = "s1", "s3", "a1", "a3", "unbalance", "r15", "iris"


def mixture(seed: int) -> tuple[pl.DataFrame, int]:
    """Return separated clusters of uneven size and spread, in columns of very different units."""
    rng = np.random.default_rng(seed)
    k, n_columns = int(rng.integers(2, 16)), int(rng.choice([2, 3, 5, 10, 20]))
    centres = rng.uniform(size=(k, n_columns))
    centres *= rng.uniform(6, 12) / pdist(centres).min()
    labels = np.repeat(np.arange(k), rng.integers(40, 250, k))
    noise = rng.normal(size=(len(labels), n_columns)) * rng.uniform(0.7, 1.3, k)[labels, None]
    rows = (centres[labels] + noise) * 10 ** rng.uniform(-1, 4, n_columns)
    return pl.DataFrame(rng.permutation(rows)), k


def noisy_mixture(seed: int) -> tuple[pl.DataFrame, int]:
    """Return a `mixture` beside one to eight columns of noise: normal, even, skewed or whole."""
    (frame, k), rng = mixture(seed), np.random.default_rng([seed, 1])
    draws = rng.normal, rng.uniform, rng.exponential, partial(rng.integers, 18, 70)
    kinds = rng.integers(len(draws), size=rng.integers(1, 9))
    noise = {f"noise_{n}": draws[kind](size=len(frame)) for n, kind in enumerate(kinds)}
    return frame.with_columns(**noise), k


def known_k(data: Path) -> Iterator[tuple[str, int, int, int]]:
    """Yield each set's name, its true k, and the k chosen from its file and from a frame."""
    for name in POINTS:
        path = data / "points" / f"{name}.npz"
        arrays = np.load(path)
        frame = pl.DataFrame(arrays["X"])
        yield name, len(np.unique(arrays["y"])), shoal.segment(path).k, shoal.segment(frame).k
    for name, k, exclude in (
        ("ruspini", 4, None),
        ("penguins", 3, "species"),
        ("wholesale", 2, None),
    ):
        path = data / "tables" / f"{name}.csv"
        found = (shoal.segment(it, exclude=exclude).k for it in (path, shoal.read_table(path)))
        yield name, k, *found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mixtures", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="that of the first mixture")
    options = parser.parse_args()
    warnings.simplefilter("ignore", shoal.ShoalWarning)
    tables = options.data / "tables"

    rows = list(known_k(options.data))
    print("| Set | True k | From the file | From a frame, scaled |\n|---|---|---|---|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|")
    print(f"| Right | | {sum(r[1] == r[2] for r in rows)} | {sum(r[1] == r[3] for r in rows)} |\n")

    for title, draw in ("Separated mixtures", mixture), ("With columns of noise", noisy_mixture):
        mixtures = map(draw, range(options.seed, options.seed + options.mixtures))
        right = sum(shoal.segment(frame).k == k for frame, k in mixtures)
        print(f"{title}: the right k on {right} of {options.mixtures}")

    for name, exclude in ("penguins", []), ("penguins", ["year"]), ("penguins_raw", []):
        species = shoal.read_table(tables / f"{name}.csv", columns=["species"])["species"]
        found = shoal.segment(tables / f"{name}.csv", exclude=["species", *exclude])
        without = " and ".join(["species", *exclude])
        print(f"{name} without {without}: ARI {adjusted_rand_score(species, found.labels):.3f}")

    retail = options.data / "baskets" / "online_retail.csv.gz"
    for path in tables / "wholesale.csv", tables / "CC GENERAL.csv", retail:
        found = shoal.segment(path, rfm=path == retail)
        smallest = found.sizes.min() / found.sizes.sum()
        print(f"{path.name}: {found.k} segments, the smallest {smallest:.1%}")

    news = shoal.read_table(tables / "bbc_news.csv.gz")
    fits = (shoal.segment(news, k=5, text="text", random_state=seed) for seed in range(10))
    scores = [adjusted_rand_score(news["category"], fit.labels) for fit in fits]
    print(f"bbc_news, k=5, ten seeds: mean ARI {np.mean(scores):.3f}, least {min(scores):.3f}")


if __name__ == "__main__":
    main()
