"""Dealing the rows of a part to hands, as `Parts.shuffled` needs, so that equal ids meet."""

import io

import polars as pl


def shares_of(frame: pl.DataFrame, ids: list[pl.Series], n_hands: int) -> list[bytes]:
    """Deal the rows of `frame` to so many hands, by a hash of their `ids`."""
    frame = frame.with_columns(hand=hashed(ids) % n_hands)
    dealt = frame.partition_by("hand", include_key=False, as_dict=True)
    return [_as_bytes(dealt.get((hand,))) for hand in range(n_hands)]


def gathered(shares: list[bytes]) -> pl.DataFrame | None:
    """Return the rows that one hand was dealt, if any."""
    frames = [pl.read_ipc_stream(share) for share in shares if share]
    return pl.concat(frames, how="vertical_relaxed", rechunk=True) if frames else None


def hashed(ids: list[pl.Series]) -> pl.Series:
    """Return the number by which each row is dealt."""
    # A frame's ids may be integers in one part and, beside a gap, floats in another.
    alike = (own.cast(pl.Float64) if own.dtype.is_numeric() else own for own in ids)
    return pl.DataFrame({str(number): own for number, own in enumerate(alike)}).hash_rows()


def _as_bytes(frame: pl.DataFrame | None) -> bytes:
    if frame is None:
        return b""
    frame.write_ipc_stream(data := io.BytesIO(), compression="lz4")
    return data.getvalue()
