"""What Shoal raises. Each message names the cause and, where there is one, the cure.

A message writes a parameter in backticks, as `max_len`, so that the command can show it as a flag.
"""

GREATEST_VALUE = 1e100
"""The limit on numbers to cluster: their squares, times weights, must add up within float64."""


class ShoalError(Exception):
    """The base of every error that Shoal raises on purpose."""


class InputError(ShoalError, ValueError):
    """The data or a parameter cannot be used as given."""


class TooLargeError(ShoalError, ValueError):
    """The input or the result is past a stated limit."""


class ContradictionError(InputError):
    """No clustering can satisfy the constraints. The message gives the proof."""


class SearchFailedError(ShoalError, RuntimeError):
    """No clustering that satisfies the constraints was found, though one may exist."""


class ShoalWarning(UserWarning):
    """The result is valid, but is not quite what was asked for."""
