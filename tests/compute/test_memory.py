"""What is free is the least that the machine, the control groups and the process's limit allow."""

import subprocess
import sys

import pytest

from shoal.compute import memory

VERSIONS = {
    "0::/jobs/own": ("", "memory.max", "anon", "max"),
    "4:memory:/jobs/own": ("memory", "memory.limit_in_bytes", "total_rss", 2**63),
}


@pytest.mark.parametrize("line", VERSIONS)
@pytest.mark.parametrize("limited", ["", "jobs", "jobs/own"])
def test_any_control_group_above_the_process_limits_it(tmp_path, monkeypatch, line, limited):
    controller, limit, held, no_limit = VERSIONS[line]
    (tmp_path / "own").write_text(f"3:cpu,cpuacct:/\n{line}\n")
    for group in "", "jobs", "jobs/own":
        folder = tmp_path / controller / group
        folder.mkdir(exist_ok=True)
        (folder / limit).write_text(f"{5000 if group == limited else no_limit}\n")
        (folder / "memory.stat").write_text(f"file 700\n{held} 2000\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.free_memory() == 3000


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_the_limit_on_address_space_counts():
    script = (
        "import resource; from shoal.compute.memory import free_memory\n"
        "resource.setrlimit(resource.RLIMIT_AS, (300_000_000, 300_000_000)); print(free_memory())"
    )
    assert 1e8 < int(subprocess.check_output([sys.executable, "-c", script])) < 3e8
