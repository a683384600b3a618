import numpy as np

from shoal.compute.hashing import home_slot, next_slot, scrambled


def test_scrambling_gives_the_first_output_of_splitmix64():
    with np.errstate(over="ignore"):
        assert int(scrambled(0)) % 2**64 == 0xE220A8397B1DCDAF


def test_consecutive_keys_spread_over_a_table_of_any_size():
    loads = np.bincount(home_slot(np.arange(-3500, 3500), 7))
    assert len(loads) == 7
    assert loads.max() - loads.min() < 20


def test_probing_wraps_around():
    assert [next_slot(slot, 3) for slot in range(3)] == [1, 2, 0]
