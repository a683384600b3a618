"""The warnings of many parts, told once, as they would be of the whole."""

import re
from collections.abc import Iterable
from typing import Any

from shoal.compute.parts import Place, Step
from shoal.tables.wording import collected, counted, warn

_COUNT = re.compile(r"([0-9][0-9,]*) (row|line|cell|repeat|basket)s?\b")


def noting(step: Step, block: Any, place: Place) -> tuple[Any, list[str]]:
    """Return what `step` gives, and its warnings in place of telling them."""
    with collected() as notes:
        return step(block, place), notes


class Notes:
    """Warnings that wait to be told. Those that agree up to a count of something are added up."""

    def __init__(self) -> None:
        self._alike: dict[str, list[str]] = {}

    def add(self, notes: Iterable[str]) -> None:
        """Take the warnings of the next part."""
        for note in notes:
            found = _COUNT.search(note)
            self._alike.setdefault(note[: found.start()] + found[2] if found else note, []).append(
                note
            )

    def tell(self) -> None:
        """Warn in the words of the first part that had cause to."""
        for notes in self._alike.values():
            counts = list(filter(None, map(_COUNT.search, notes)))
            total = sum(int(found[1].replace(",", "")) for found in counts)
            whole = counted(total, counts[0][2]) if counts else ""
            warn(_COUNT.sub(whole, notes[0], count=1))
