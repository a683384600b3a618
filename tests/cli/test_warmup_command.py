import os
import subprocess
import sys

from shoal.cli.warmup import KINDS


def test_each_kind_is_compiled_in_a_process_of_its_own(shoal):
    lines = shoal("warmup", "segments", "fuzzy").stdout.splitlines()
    assert sorted(line.split(",")[0] for line in lines) == ["Ready for fuzzy", "Ready for segments"]


def test_an_unknown_kind_is_refused_before_any_work(shoal):
    result = shoal("warmup", "rules", "kmean", status=2)
    assert ", ".join(KINDS) in result.stderr
    assert not result.stdout


def test_it_fails_if_the_kernels_cannot_be_kept(tmp_path):
    (tmp_path / "file").touch()
    done = subprocess.run(
        [sys.executable, "-m", "shoal", "warmup", "rules"],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "file")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "The kernels cannot be kept" in done.stderr
