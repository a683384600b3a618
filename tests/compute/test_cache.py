"""The kernel cache, seen from fresh processes that use a small package of their own."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

CALLER = """
from sample.inner import callee
from shoal.compute.kernel import kernel

@kernel
def outer(number):
    return callee.scaled(number)
"""
CALLEE = """
from sample.constants import FACTOR
from shoal.compute.kernel import inline

@inline
def scaled(number):
    return FACTOR * number
"""
RUN = """
from sample.caller import outer
from shoal.compute.observer import observing

events = []
with observing(events.append):
    print(outer(7), *(type(event).__name__ for event in events))
"""


@pytest.fixture
def package(tmp_path):
    root = tmp_path / "sample"
    (root / "inner").mkdir(parents=True)
    (root / "caller.py").write_text(CALLER)
    (root / "inner/callee.py").write_text(CALLEE)
    (root / "constants.py").write_text("FACTOR = 2")
    return root


def run(package, **variables):
    environment = {**os.environ, "NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": "1", **variables}
    return subprocess.check_output(
        [sys.executable, "-c", RUN], cwd=package.parent, env=environment, text=True
    ).split()


def test_a_kernel_compiles_once_and_again_when_anything_it_imports_changes(package):
    assert run(package) == ["14", "Compiling"]
    (package / "unrelated.py").write_text("")
    assert run(package) == ["14"]
    (package / "constants.py").write_text("FACTOR = 3")
    assert run(package) == ["21", "Compiling"]
    assert len(list(package.glob("__pycache__/*.nbc"))) == 1


def test_a_damaged_entry_is_compiled_again(package):
    run(package)
    (entry,) = package.glob("__pycache__/*.nbc")
    entry.write_bytes(entry.read_bytes()[:100])
    assert run(package) == ["14", "Compiling"]


@pytest.mark.skipif(sys.platform != "linux", reason="relies on XDG_CACHE_HOME")
def test_a_kernel_runs_with_no_writable_folder(package):
    blocked = package / "__pycache__"
    blocked.write_text("a file, where the folder would be")
    assert run(package, XDG_CACHE_HOME=str(blocked)) == ["14", "Compiling", "Unsaved"]


@pytest.mark.skipif(sys.platform != "linux", reason="relies on XDG_CACHE_HOME")
def test_kernels_are_read_from_any_folder_not_only_the_one_that_is_written(package):
    blocked, home = package / "__pycache__", str(package.parent / "home")
    blocked.write_text("a file, where the folder would be")
    assert run(package, XDG_CACHE_HOME=home) == ["14", "Compiling"]
    blocked.unlink()
    assert run(package, XDG_CACHE_HOME=home) == ["14"]


def test_processes_may_compile_into_one_cache_at_once(package):
    with ThreadPoolExecutor(2) as pool:
        assert [words[0] for words in pool.map(run, [package] * 2)] == ["14", "14"]
    assert len(list(package.glob("__pycache__/*"))) == 1
    assert run(package) == ["14"]
