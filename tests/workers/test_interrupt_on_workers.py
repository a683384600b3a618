import subprocess
import sys

# Ctrl-C comes while the tasks wait for an event, which is set only once it has been felt.
SCRIPT = """
import os, signal, sys, threading
import polars
from distributed import Event
from shoal.compute.remote import Remote, connected

signal.signal(signal.SIGINT, signal.default_int_handler)
with connected(sys.argv[1]) as client:
    begun, felt = Event("begun", client), Event("felt", client)
    threading.Thread(target=lambda: begun.wait(60) and os.kill(os.getpid(), signal.SIGINT)).start()
    def step(*_):
        Event("begun").set()
        Event("felt").wait(60)
    try:
        list(Remote.loading(range(8), step, client).map(step, "Waiting"))
    except KeyboardInterrupt:
        print("stopped")
    felt.set()
"""


def test_ctrl_c_from_python_logs_nothing(workers):
    done = subprocess.run([sys.executable, "-c", SCRIPT, workers.address], capture_output=True)
    assert (done.stdout, done.stderr) == (b"stopped\n", b"")
