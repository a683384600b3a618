import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_script_reproduces_the_example_baskets():
    script = [sys.executable, EXAMPLES / "make_baskets.py"]
    made = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    assert made.splitlines() == (EXAMPLES / "baskets.csv").read_text().splitlines()
