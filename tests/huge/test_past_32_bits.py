"""Arrays of more than 2^31 elements, whose answer lies at the end. Each test needs up to 12 GB."""

import numpy as np

import shoal


def test_kmeans():
    n_rows, n_columns = 2**31 // 256 + 3000, 256
    # Pages of zeros that are only read take no memory.
    rows = np.zeros((n_rows, n_columns), np.float32)
    rows[-2000:-1000, 0], rows[-1000:, -1] = 1000, 2000
    model = shoal.KMeans(3).fit(rows)
    ours = model.labels_[[0, -2000, -1]]
    expected = np.repeat(ours, [n_rows - 2000, 1000, 1000])
    assert (model.cluster_centers_[ours] == rows[[0, -2000, -1]]).all()
    assert (model.labels_ == expected).all()
    assert (model.predict(rows) == expected).all()


def test_a_table_of_distances():
    places = np.arange(46_400, dtype=np.float32)
    table = shoal.pairwise_distances(places[:, None])
    assert table.size > 2**31
    for row in 0, 23_200, -50, -1:
        assert (table[row] == abs(places - places[row])).all()
        assert (table[:, row] == table[row]).all()


def test_one_hot_baskets():
    onehot = np.zeros((2**31 // 1000 + 100, 1000), bool)
    onehot[:5, 0] = onehot[-50:, 998] = onehot[-30:, 999] = True
    found = shoal.frequent_itemsets(shoal.Baskets.from_onehot(onehot), min_count=1)
    counts = {tuple(items): count for items, count, _ in found.to_polars().rows()}
    assert counts == {(0,): 5, (998,): 50, (999,): 30, (998, 999): 30}
