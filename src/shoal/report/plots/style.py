"""What the figures share: colours, axes, and labels that are never read as markup."""

from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.ticker import FuncFormatter, MaxNLocator

from shoal.tables.wording import printable

# Six of Okabe and Ito's colours, three of Paul Tol's and a black, which stay apart under all three
# kinds of colour blindness. No longer list does, so further clusters also differ in their marker.
_COLORS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#332288", "#ddcc77", "#882255", "#222222"),
)
_MARKERS = "o^sDvP"
_LONGEST_LABEL = 60
_UNDER: dict[str, Any] = {"location": "bottom", "aspect": 35, "shrink": 0.8, "pad": 0.02}

INK = "#1c2430"
MUTED = "#5b6573"
FAINT = "#dfe3e8"
DASHES = (0, (3, 3))

# Inches. At this width the text of a figure can still be read on a phone.
WIDTH = 4.6
HEIGHT = 3.4
LINE = 0.27

AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
"""The properties of a label from the data, in which dollar signs are only dollar signs."""

# The pale end of viridis is lost on white.
LIFT_COLORS = ListedColormap(colormaps["viridis_r"](range(40, 256)))


def color(cluster: int) -> str:
    """Return the colour that a cluster has in every figure and report. Ten repeat in turn.

    Examples
    --------
    >>> color(0)
    '#0072b2'
    """
    return _COLORS[cluster % len(_COLORS)]


def marker(cluster: int) -> str:
    """Return the shape that tells a cluster from others of its colour."""
    return _MARKERS[cluster // len(_COLORS) % len(_MARKERS)]


def ink_on(background: Any) -> str:
    """Return black or white, whichever has more contrast with `background`."""
    red, green, blue = (part**2.2 for part in to_rgb(background))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#ffffff"


def inches(text: str) -> float:
    """Estimate the width of a label in small type."""
    wide = sum(letter in "MWmw@%" or letter > "\u0fff" for letter in text)
    return 0.068 * len(text) + 0.016 * sum(map(str.isupper, text)) + 0.07 * wide


def label(name: object, room: float = 2.5) -> str:
    """Fit a name into `room` inches by leaving out its middle: names often differ at the end."""
    text = shown = printable(str(name))
    kept = min(len(text), _LONGEST_LABEL)
    while len(shown) > _LONGEST_LABEL or inches(shown) > room:
        kept -= 1
        shown = f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}"
    return shown


def axes(ax: Axes | None, size: tuple[float, float] = (WIDTH, HEIGHT), frame: bool = True) -> Axes:
    """Return `ax`, or the axes of a new figure of `size`, with two light edges or with none."""
    if ax is None:
        # pyplot picks a backend as it loads, and a report must not.
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(visible=frame, color=MUTED)
    ax.tick_params(color=MUTED, length=3 if frame else 0)
    return ax


def badge(ax: Axes, cluster: int, x: float, y: float, **placing: Any) -> None:
    """Write a cluster's number on a patch of its colour, so that colour is never the only cue."""
    patch = {"boxstyle": "round,pad=0.35", "fc": color(cluster), "ec": "white", "lw": 1.3}
    ax.annotate(
        str(cluster),
        (x, y),
        ha="center",
        va="center",
        size="small",
        weight="bold",
        color=ink_on(color(cluster)),
        bbox=patch,
        annotation_clip=False,
        **placing,
    )


def mark(ax: Axes, x: float, text: str) -> None:
    """Draw a dashed line up the figure at `x`, and name it at the top."""
    ax.axvline(x, color=INK, lw=0.8, ls=DASHES)
    above: dict[str, Any] = {"xycoords": ax.get_xaxis_transform(), "textcoords": "offset points"}
    ax.annotate(text, (x, 1), (0, 3), ha="center", va="bottom", weight="bold", **above)


def say(ax: Axes, message: str) -> Axes:
    """Put a message in place of a figure that has nothing to show."""
    ax.set_axis_off()
    ax.text(0.5, 0.5, message, ha="center", va="center", transform=ax.transAxes, color=MUTED)
    return ax


def remark(ax: Axes, message: str) -> None:
    """Note above a figure what it leaves out. The caller's title is left free."""
    ax.set_title(message, loc="right", size="small", color=MUTED)


def compact(value: float, figures: int = 3) -> str:
    """Write a number in few characters: 0.25, 23.4k, 1.2M."""
    size = abs(value)
    if size >= 1e15:
        return f"{value:.{figures}g}"
    for unit, suffix in (1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"):
        if size >= unit * 0.9995:
            return f"{value / unit:.{figures}g}{suffix}"
    return f"{value:z.{figures}g}"


def round_ticks(most: int = 5, **options: Any) -> MaxNLocator:
    """Return a locator whose steps are 1, 2 or 5 times a power of ten."""
    return MaxNLocator(most, steps=[1, 2, 5, 10], **options)


def compact_ticks() -> FuncFormatter:
    """Return a formatter that needs no power of ten in a corner."""
    return FuncFormatter(lambda value, _: compact(value, 6))


def percent_ticks() -> FuncFormatter:
    """Return a formatter of shares, with no more decimals than each needs."""
    return FuncFormatter(lambda share, _: f"{100 * share:z.6g}%")


def key(ax: Axes, colors: ScalarMappable, **options: Any) -> Colorbar:
    """Add a bar of colours with no frame, by default under the figure."""
    bar = ax.figure.colorbar(colors, ax=ax, **(_UNDER | options))
    bar.ax.spines[:].set_visible(False)
    return bar


def lift_key(ax: Axes, scale: Normalize, **placing: Any) -> None:
    """Add the bar that says which colour is which lift."""
    # The bar widens a scale whose ends are equal, to lifts that no rule has.
    only = scale.vmin if scale.vmin == scale.vmax else None
    bar = key(ax, ScalarMappable(scale, LIFT_COLORS), label="Lift", **placing)
    bar.formatter = compact_ticks()
    bar.locator = round_ticks()
    if only is not None:
        bar.set_ticks([only], labels=[compact(only)])
    bar.ax.tick_params(color=MUTED, length=2)
