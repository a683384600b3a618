"""Tables in parts. A small `memory` makes parts of a small file."""

import gc
import gzip
import tempfile
import warnings

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import shoal
from shoal import InputError, ShoalWarning, TooLargeError, segment
from shoal.compute.parts import Streamed, itself
from shoal.compute.threads import Threads
from shoal.workflows.segments.large.medians import medians
from shoal.workflows.segments.large.survey import Read

N_ROWS, SMALL = 12_000, "3MB"
START = pl.DataFrame({"x": [0, 5, 9], "y": [0, 5, 1], "shop": ["north", "south", "north"]})

pytestmark = pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")


@pytest.fixture(scope="module")
def rows():
    """Sorted groups. Some categories, and a second value of `rare`, are each in one late row."""
    rng = np.random.default_rng(1)
    groups = np.repeat([0, 1, 2], [6000, 4000, 2000])
    places = np.array([[0, 0], [6, 6], [12, 0]])[groups] + rng.standard_normal((N_ROWS, 2))
    places[rng.random(N_ROWS) < 0.03, 1] = np.nan
    shops = np.array(["north", "south", "South"])[groups]
    shops[-12:] = [*"abcdefghijkl"]
    return pl.DataFrame(
        {
            "customer_id": [f"c{number}" for number in range(N_ROWS)],
            "x": places[:, 0].round(4),
            "y": pl.Series(places[:, 1].round(4), nan_to_null=True),
            "shop": shops,
            "rare": np.arange(N_ROWS) == N_ROWS - 3,
        }
    )


@pytest.fixture(scope="module")
def path(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "rows.csv"
    rows.write_csv(path)
    return path


@pytest.fixture(scope="module")
def streamed(path):
    with pytest.warns(ShoalWarning, match="Reading .* in parts"):
        return segment(path, memory=SMALL)


def assert_same(streamed, held):
    assert len(streamed.matrix) < len(held.matrix)
    assert (streamed.labels == held.labels).all()
    assert_frame_equal(streamed.contrasts, held.contrasts, rel_tol=1e-5, abs_tol=1e-6)
    assert streamed.found.loss == pytest.approx(held.found.loss, rel=1e-5)
    assert streamed.notes[:-1] == held.notes
    typical = [[portrait[7:] for portrait in found.portraits] for found in (streamed, held)]
    assert typical[0] == typical[1]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": "standard", "fill": "mean"},
        {"scale": "range", "weights": {"x": 2}},
        {"method": "fuzzy", "m": 2},
    ],
)
def test_from_one_start_the_result_is_that_of_memory(path, options):
    streamed, held = (segment(path, init=START, memory=it, **options) for it in (SMALL, None))
    assert_same(streamed, held)
    if "m" in options:
        np.testing.assert_allclose(streamed.membership, held.membership, atol=1e-6)


def test_k_is_chosen_and_the_figures_are_those_of_all_rows(streamed, rows):
    assert streamed.sizes.tolist() == np.bincount(streamed.labels).tolist()
    assert streamed.sizes == pytest.approx([6000, 4000, 2000], abs=150)
    means = (
        rows.group_by(cluster=pl.Series(streamed.labels))
        .agg(pl.col("x", "y").mean())
        .sort("cluster")
    )
    assert_frame_equal(streamed.profile()["x", "y"], means["x", "y"])
    note = streamed.notes[-1].text
    assert (
        "all 12,000 rows. From a sample of 5,000 come k, separation, stability, the scales" in note
    )
    assert streamed.values["x"].equals(rows["x"][streamed.rows])


def test_the_figures_of_rules_are_counted_on_all_rows(path, rows):
    found = segment(path, 3, columns="x", memory=SMALL)
    cluster, rule, matched, count, _, coverage = found.rules().row(0)
    met = rows.with_columns(cluster=found.labels).sql(f"SELECT cluster FROM self WHERE {rule}")
    assert (matched, count) == (met.height, (met["cluster"] == cluster).sum())
    assert coverage == count / found.sizes[cluster]


def test_values_that_come_late_are_known(streamed, path):
    assert streamed.values["shop"].n_unique() < 14
    assert streamed.feature_names == segment(path, 3).feature_names
    assert {"shop=a", "shop=l", "rare=true"} < set(streamed.feature_names)


def test_a_segment_that_the_sample_misses_is_described(tmp_path):
    matrix = np.random.default_rng(0).standard_normal((N_ROWS, 2))
    np.save(tmp_path / "rows.npy", matrix)
    missed = np.setdiff1d(range(N_ROWS), segment(tmp_path / "rows.npy", 1, memory="900kB").rows)[-1]
    matrix[missed] = 1e4
    np.save(tmp_path / "rows.npy", matrix)
    found = segment(tmp_path / "rows.npy", 2, memory="900kB")
    assert missed not in found.rows
    assert [(it.size, it.tiny) for it in found.portraits] == [(N_ROWS - 1, False), (1, True)]
    assert found.portraits[1].typical_row == missed
    assert found.assign(matrix[[0, missed]]).tolist() == [0, 1]


@pytest.mark.parametrize("form", ["parquet", "folder", "npy", "map", "map with a gap"])
def test_every_form_of_input_streams(form, rows, tmp_path):
    numbers, data = rows["x", "y"].fill_null(0), tmp_path / f"rows.{form}"
    if form == "parquet":
        numbers.write_parquet(data)
    elif form == "folder":
        data.mkdir()
        for number, part in enumerate((numbers[:10], numbers[10:10], numbers[10:])):
            part.write_csv(data / f"{number}.csv")
    else:
        matrix = (rows["x", "y"] if "gap" in form else numbers).to_numpy()
        np.save(tmp_path / "rows.npy", matrix)
        data = data if form == "npy" else np.load(tmp_path / "rows.npy", mmap_mode="r")
    start = START["x", "y"].rows()
    assert_same(*(segment(data, init=start, memory=it) for it in ("900kB", None)))


def test_threads_change_nothing(streamed, path):
    alone = segment(path, memory=SMALL, n_jobs=1)
    assert alone.contrasts.equals(streamed.contrasts)
    assert alone.rules().equals(streamed.rules())


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_every_row_is_written_as_from_memory(suffix, tmp_path):
    late = {"whole": "7", "widened": "7.5", "text": "seven", "gap": "NA"}
    cells = {name: ["1"] * 2999 + [value] for name, value in late.items()}
    frame = pl.DataFrame({"x": np.arange(3000) % 7, **cells, "filled": [None] * 2999 + [4]})
    frame.write_csv(tmp_path / "in.csv")
    for name, memory in ("streamed", "900kB"), ("held", None):
        found = segment(tmp_path / "in.csv", init="0;6", columns="x", memory=memory)
        found.write(tmp_path / f"{name}.{suffix}")
    read = pl.read_parquet if suffix == "parquet" else lambda path: pl.DataFrame([path.read_text()])
    assert_frame_equal(*(read(tmp_path / f"{name}.{suffix}") for name in ("streamed", "held")))


@pytest.mark.parametrize("method", ["fuzzy", "medoids"])
def test_any_model_assigns_rows_in_parts(method, path, rows):
    model = segment(rows[::40], 3, method).model
    with pytest.warns(ShoalWarning) as caught:
        streamed = model.apply(path, memory=SMALL)
    assert f"Filled gaps in y ({rows['y'].null_count()})." in [str(it.message) for it in caught]
    assert_frame_equal(streamed.to_polars(), model.apply(path).to_polars())


def test_documents_stream(tmp_path):
    rng = np.random.default_rng(0)
    topics = np.array([["goal", "match", "team", "coach"], ["bank", "loan", "rate", "debt"]])
    kinds = np.repeat([0, 1], [4000, 2000])
    texts = [" ".join(rng.choice(topics[kind], 4)) for kind in kinds]
    pl.DataFrame({"note": texts}).write_csv(tmp_path / "notes.csv")
    found = segment(tmp_path / "notes.csv", 2, text="note", memory="1MB")
    assert (found.labels == kinds).all()
    assert set(found.portraits[1].words) == set(topics[1])
    assert found.portraits[1].document == texts[found.portraits[1].typical_row]
    assert "the themes, the telling words" in found.notes[-1].text


def test_orders_that_span_parts_count_once(tmp_path):
    rng = np.random.default_rng(0)
    orders = rng.integers(900, size=4000)
    days = np.datetime64("2024-01-01") + orders // 3
    lines = {"order": orders, "customer": orders % 70, "date": days}
    lines = pl.DataFrame({**lines, "amount": rng.integers(-5, 50, 4000)})
    lines.with_columns(pl.col("customer").replace(3, None)).write_csv(path := tmp_path / "in.csv")
    outcomes = []
    for memory in "900kB", None:
        with warnings.catch_warnings(record=True, action="always") as caught:
            customers = shoal.rfm(path, as_of="2024-09-01", memory=memory)
        outcomes.append((customers.rows(), [str(it.message) for it in caught]))
    assert "in parts" in outcomes[0][1].pop(0)
    assert outcomes[0] == outcomes[1]
    streamed, held = (segment(path, 2, "ward", rfm=True, memory=it) for it in ("900kB", None))
    assert streamed.to_polars().equals(held.to_polars())


@pytest.mark.parametrize(
    "options", [{"method": "ward"}, {"metric": "manhattan"}, {"max_size": 9000}]
)
def test_what_cannot_stream_names_what_can(path, options):
    with pytest.raises(TooLargeError, match=rf"`{next(iter(options))}.*`method='kmeans'`"):
        segment(path, 2, memory=SMALL, **options)


def test_by_default_what_cannot_stream_uses_the_memory_that_is_free(path, monkeypatch):
    monkeypatch.setattr("shoal.tables.opening.DEFAULT_MEMORY", SMALL)
    assert len(segment(path, 2).matrix) < N_ROWS
    assert len(segment(path, 2, "bisecting").matrix) == N_ROWS


def test_a_late_fault_is_placed(rows, tmp_path):
    text = rows.write_csv() + "c,oops,1,north,0\n"
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=r"line 12,?002: 'oops' in column 'x'"):
        segment(tmp_path / "bad.csv", 2, memory=SMALL)


def test_a_file_that_has_changed_is_not_written_with_old_labels(rows, tmp_path):
    rows.write_csv(path := tmp_path / "rows.csv")
    found = segment(path, 2, columns="x", memory=SMALL)
    rows[:9000].write_csv(path)
    with pytest.raises(InputError):
        found.write(tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == [path]


def test_many_features_make_smaller_parts(rows, tmp_path):
    rows.with_columns(kind=pl.format("k{}", pl.int_range(N_ROWS) % 50)).write_csv(
        path := tmp_path / "rows.csv"
    )
    narrow, wide = (segment(path, 2, columns=["x", it], memory="4MB") for it in ("y", "kind"))
    assert max(wide.assigned.table.lengths) < max(narrow.assigned.table.lengths)


def test_copies_are_removed(path, tmp_path, monkeypatch):
    (packed := tmp_path / "rows.csv.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with pytest.raises(InputError, match="no column 'z'"):
        segment(packed, 2, columns="z", memory=SMALL)
    assert not list(scratch.iterdir())
    closed, dropped = (segment(packed, 2, columns="x", memory=SMALL) for _ in range(2))
    assert dropped.to_polars().height == N_ROWS
    closed.close()
    del dropped
    gc.collect()
    assert not list(scratch.iterdir())
    with pytest.raises(InputError, match="is closed"):
        closed.to_polars()


@pytest.mark.parametrize("n_rows", [1, 2, 999, 1000])
@pytest.mark.parametrize("n_values", [2, 10**6])
def test_medians_are_exact_whatever_the_sample(n_rows, n_values):
    values = pl.Series(np.sort(np.random.default_rng(n_rows).integers(n_values, size=n_rows)) / 2)
    reads = [Read(None, {"x": values[start : start + 300]}) for start in range(0, 1200, 300)]
    parts = Streamed([None, *reads], itself, 10**6, Threads(1))
    for sample in values[:0], values[:9], values[-9:], values[::7]:
        assert medians(parts, {"x": sample}) == {"x": values.median()}
