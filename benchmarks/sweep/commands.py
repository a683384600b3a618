"""Each command as a whole process, imports included, against a short script for the same job."""

import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Case, WrongAnswerError
from benchmarks.photos import enlarged, sample_photos
from benchmarks.processes import python, shoal
from benchmarks.sweep.inputs import groups
from shoal.compute.arrays import Array

K = 5
LABEL = """
import sys, joblib, polars as pl
table, model, output = sys.argv[1:]
rows = pl.read_csv(table)
{}
rows.with_columns(cluster=pl.Series(labels)).write_csv(output)
"""
SCRIPTS = {
    "kmeans": f"""
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
steps = make_pipeline(StandardScaler(), KMeans({K}, random_state=0))
labels = steps.fit_predict(rows.to_numpy())
joblib.dump(steps, model)""",
    "ward": f"""
from fastcluster import linkage_vector
from scipy.cluster.hierarchy import fcluster
x = rows.to_numpy()
labels = fcluster(linkage_vector((x - x.mean(0)) / x.std(0), "ward"), {K}, "maxclust")""",
    "assign": "labels = joblib.load(model).predict(rows.to_numpy())",
}
MINE = """
import csv, sys, fim
baskets, count, output = sys.argv[1:]
found = fim.fpgrowth(list(csv.reader(open(baskets))), supp=-int(count), {})
with open(output, "w") as file:
    print("found", file=file)
    csv.writer(file).writerows([";".join(map(str, row))] for row in found)
"""
MINING = {
    "itemsets": ([], "report='a'"),
    "rules": (["--max-consequent", 1], "target='r', conf=50, zmin=2, mode='o', report='acl'"),
}
PHOTO_SCRIPT = Path(__file__).parents[1] / "photo_script.py"


@cache
def _table(folder: Path, n_rows: int) -> Path:
    path = folder / f"{n_rows}.csv"
    pl.DataFrame(groups(n_rows, 10, K)).write_csv(path, float_precision=3)
    return path


@cache
def _baskets(folder: Path, n_baskets: int) -> Path:
    """Write baskets of about eight items, most of them from the favourites of one kind of buyer."""
    rng, path = np.random.default_rng(n_baskets), folder / f"{n_baskets}.txt"
    tastes = rng.integers(2000, size=(40, 12))
    liked = tastes[rng.integers(40, size=(n_baskets, 1)), rng.integers(12, size=(n_baskets, 7))]
    items = np.column_stack([liked, rng.integers(2000, size=(n_baskets, 2))]).tolist()
    path.write_text("".join(",".join(f"item {i}" for i in set(row)) + "\n" for row in items))
    return path


@cache
def _photo(folder: Path, width: int) -> Path:
    path = folder / f"{width}.jpg"
    enlarged(sample_photos()["flower"], (width, width * 3 // 4)).save(path, quality=92)
    return path


def _same_segments(labels: dict[str, list[Array]]) -> str:
    agreement = adjusted_rand_score(labels["shoal"][0], labels["script"][0])
    if agreement < 0.5:
        raise WrongAnswerError(f"ARI {agreement:.2f}")
    return f"ARI {agreement:.2f}"


def _labelling(folder: Path, job: str, n_rows: int) -> Case:
    table, output = partial(_table, folder, n_rows), folder / "labelled.csv"
    ours, theirs = folder / f"{n_rows}.json", folder / f"{n_rows}.joblib"

    def command(job: str) -> None:
        if job == "assign":
            if not theirs.exists():
                command("kmeans")
                script("kmeans")
            shoal("assign", ours, table(), "-o", output)
        else:
            flags = ["--save", ours] if job == "kmeans" else ["--method", job]
            shoal("cluster", table(), "-k", K, "-o", output, *flags)

    def script(job: str) -> None:
        python("-c", LABEL.format(SCRIPTS[job]), table(), theirs, output)

    return Case(
        f"shoal {'assign' if job == 'assign' else f'cluster, {job}'}, CSV, {n_rows:,} x 10",
        lambda _: command(job),
        {"script": lambda _: script(job)},
        _same_segments,
        lambda _: pl.read_csv(output)["cluster"].to_numpy(),
    )


def _same_number(counts: dict[str, list[int]]) -> str:
    if len({found[0] for found in counts.values()}) > 1 or not counts["shoal"][0]:
        raise WrongAnswerError(f"found {counts}")
    return f"{counts['shoal'][0]:,} found"


def _mining(folder: Path, job: str, n_baskets: int) -> Case:
    baskets, output = partial(_baskets, folder, n_baskets), folder / "found.csv"
    (flags, arguments), count = MINING[job], max(n_baskets // 20_000, 2)
    return Case(
        f"shoal {job}, file, {n_baskets:,} baskets",
        lambda _: shoal(job, baskets(), "--min-count", count, "-o", output, *flags),
        {"pyfim": lambda _: python("-c", MINE.format(arguments), baskets(), count, output)},
        _same_number,
        lambda _: output.read_bytes().count(b"\n") - 1,
    )


def _recommending(folder: Path, n_baskets: int) -> Case:
    baskets, output = partial(_baskets, folder, n_baskets), folder / "found.csv"
    first_item: Callable[[], str] = cache(lambda: baskets().read_text().split(",", 1)[0])
    return Case(
        f"shoal recommend, file, {n_baskets:,} baskets",
        lambda _: shoal("recommend", baskets(), first_item(), "-o", output),
        {},
        _same_number,
        lambda _: pl.read_csv(output).height,
    )


def _repainting(folder: Path, width: int) -> Case:
    photo, output = partial(_photo, folder, width), folder / "repainted.png"

    def error(_: object) -> float:
        old, new = (np.asarray(Image.open(it).convert("RGB"), float) for it in (photo(), output))
        return ((old - new) ** 2).mean() ** 0.5

    def check(errors: dict[str, list[float]]) -> str:
        remark = f"RGB error {errors['shoal'][0]:.2f} to {errors['script'][0]:.2f}"
        if errors["shoal"][0] > 1.02 * errors["script"][0]:
            raise WrongAnswerError(remark)
        return remark

    return Case(
        f"shoal image, JPEG, {width:,} wide",
        lambda _: shoal("image", photo(), "--space", "rgb", "-o", output),
        {"script": lambda _: python(PHOTO_SCRIPT, photo(), output, 8, 0, 10_000)},
        check,
        error,
    )


def cases(data: Path) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for job in ("kmeans", "assign"):
            yield from (_labelling(folder, job, n_rows) for n_rows in (150, 100_000, 1_000_000))
        yield from (_labelling(folder, "ward", n_rows) for n_rows in (150, 3_000, 30_000))
        for n_baskets in (150, 50_000, 500_000):
            yield from (_mining(folder, job, n_baskets) for job in MINING)
            yield _recommending(folder, n_baskets)
        yield from (_repainting(folder, width) for width in (200, 1300, 4000))
