import io
import re

import pytest

from shoal import trace


class Steps:
    """A trace as its reader sees it: headings, and under each some lines of cells."""

    def __init__(self, text, result):
        self.text, self.result = text, result
        self._steps = [step.splitlines() for step in text.split("\n\n")]
        self.headings = [step[0] for step in self._steps if step]

    def under(self, start):
        """Return the lines of each step whose heading starts so, split at wide gaps."""
        return [
            [re.split(r"\s{2,}", line.strip()) for line in step[1:]]
            for step in self._steps
            if step[0].startswith(start)
        ]


@pytest.fixture(scope="session")
def traced():
    def run(work, **options):
        file = io.StringIO()
        with trace(file=file, **options):
            result = work()
        return Steps(file.getvalue(), result)

    return run
