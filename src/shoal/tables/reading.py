"""How to read a file, as one value that travels from a command or a caller to every reader."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from shoal.compute.parameters import one_of
from shoal.errors import InputError

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class Reading(NamedTuple):
    """The options of `read_table`. What is None is found from the file."""

    separator: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"
    sheet: str | int | None = None
    array: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
    case_sensitive: bool = False

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Reading":
        """Check the keyword arguments that a public function was given beyond its own."""
        if unknown := [name for name in options if name not in cls._fields]:
            raise InputError(
                f"There is no option {unknown[0]!r}. Those for reading a file are: "
                f"{', '.join(cls._fields)}."
            )
        given = {name: value for name, value in options.items() if value is not None}
        if "separator" in given:
            given["separator"] = _character(given["separator"])
        if given.get("decimal", ".") not in (".", ","):
            raise InputError(f"`decimal` must be '.' or ',', not {given['decimal']!r}.")
        if "date_order" in given:
            one_of("date_order", given["date_order"], ("dmy", "mdy", "ymd"))
        words = given.get("missing", ())
        several = isinstance(words, Iterable) and not isinstance(words, str)
        given["missing"] = tuple(str(w).strip().lower() for w in (words if several else [words]))
        return cls(**given)


def _character(separator: Any) -> str:
    character = _SEPARATOR_NAMES.get(str(separator), str(separator))
    if len(character) != 1 or not character.isascii() or character in '"\r\n':
        raise InputError(
            f"`separator` must be one character such as ';', or tab or space, not {separator!r}."
        )
    return character
