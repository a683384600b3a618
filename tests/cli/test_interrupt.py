"""A signal ends the command wherever it is."""

import os
import signal
import subprocess
import sys

import pytest

# The command is held as it loads, with a draft open, in a call that heeds no signal for an hour.
HELD = """
import hashlib, signal, sys, threading
from shoal.cli import main
from shoal.tables.paths import whole_file

def hold(event, arguments):
    if event == "import" and arguments[0] == "typer":
        with whole_file("out.csv"):
            threading.Timer(0.1, print, ["held"], {"flush": True}).start()
            hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)

for number in signal.SIGINT, signal.SIGHUP:
    signal.signal(number, signal.SIG_DFL)
sys.addaudithook(hold)
main()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129)])
def test_a_signal_is_felt_while_loading_and_inside_a_library(tmp_path, name, status):
    (older := tmp_path / "out.csv").write_text("older")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, "-c", HELD], cwd=tmp_path, **pipes) as process:
        try:
            assert process.stdout.readline() == b"held\n"
            process.send_signal(getattr(signal, name))
            assert process.communicate(timeout=60)[0] == b""
        finally:
            process.kill()
    assert process.returncode == status
    assert [*tmp_path.iterdir(), older.read_text()] == [older, "older"]
