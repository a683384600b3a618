"""Counting the distinct values of columns, a part at a time."""

import polars as pl

# Counts wait to be merged until there are this many, or as many as have been merged.
_FEWEST_WAITING = 200_000


def counts_of(*columns: pl.Series) -> pl.DataFrame:
    """Return each distinct row of `columns`, which are named 0, 1 and so on, with its `count`."""
    frame = pl.DataFrame({str(number): column for number, column in enumerate(columns)})
    return frame.group_by(frame.columns).agg(count=pl.len().cast(pl.Int64))


class Tally:
    """The sum of frames from `counts_of`."""

    def __init__(self) -> None:
        self._frames: list[pl.DataFrame] = []
        self._n_waiting = self.n_distinct = 0

    def add(self, counts: pl.DataFrame) -> None:
        """Add the counts of a part. `n_distinct` follows within a factor of about two."""
        self._frames.append(counts)
        self._n_waiting += counts.height
        if self._n_waiting > max(self.n_distinct, _FEWEST_WAITING):
            self.total()

    def total(self) -> pl.DataFrame:
        """Return the counts so far, in no particular order."""
        frame = pl.concat(self._frames, how="vertical_relaxed")
        self._frames = [frame.group_by(frame.columns[:-1]).sum()]
        self._n_waiting, self.n_distinct = 0, self._frames[0].height
        return self._frames[0]
