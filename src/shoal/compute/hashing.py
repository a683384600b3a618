"""Hashing integers, for the open-addressing tables that kernels keep in arrays."""

from typing import Any

import numpy as np

from shoal.compute.kernel import inline


@inline
def scrambled(number: Any) -> Any:
    """Map an integer to an int64 that looks random, one to one, as the generator SplitMix64 does.

    The sum of the scrambled members is a hash of a set, from which a member can be taken out again.
    """
    bits = np.uint64(number) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))


@inline
def home_slot(key: Any, n_slots: int) -> Any:
    """Choose where the probing for `key` starts, among up to 2**32 slots of any number."""
    spread = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    return np.int64((spread * np.uint64(n_slots)) >> np.uint64(32))


@inline
def next_slot(slot: int, n_slots: int) -> int:
    """Step to the slot that is probed next."""
    return slot + 1 if slot + 1 < n_slots else 0
