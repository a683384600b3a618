"""From a result to one HTML file that needs nothing else."""

import re
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from shoal import __version__
from shoal.association.results import Mined, Rules
from shoal.report.itemsets_page import itemsets_page
from shoal.report.plots.style import color, ink_on
from shoal.report.rules_page import rules_page
from shoal.report.run import Run, check_name
from shoal.report.segments_page import segments_page
from shoal.tables.paths import FilePath, check_destination, whole_file
from shoal.tables.wording import printable, shortened

if TYPE_CHECKING:
    from shoal.workflows.segments.result import Segments

_MOST_SENTENCES = 60
_LONGEST_SENTENCE = 1_000
_PARAMETER = re.compile(r"(`\w+(?:=[^`]+)?`)")
_RIGHT_TO_LEFT = r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
# A name in such a script runs on until a word or a sign of the sentence around it.
_RIGHT_TO_LEFT_NAME = re.compile(rf"{_RIGHT_TO_LEFT}(?:[^A-Za-z,:<=>→“”]*{_RIGHT_TO_LEFT})?")


def write_report(
    result: "Segments | Mined",
    path: FilePath,
    *,
    title: str | None = None,
    run: Run | None = None,
) -> None:
    """Write the page for `result`, whole or not at all. `title` goes above its finding."""
    check_name("path", path)
    file = result.source if isinstance(result, Mined) else result.prepared.table.path
    check_destination(path, [file])
    run = run or Run()
    if isinstance(result, Rules):
        template, content = "baskets.html", rules_page(result, run.by)
    elif isinstance(result, Mined):
        template, content = "baskets.html", itemsets_page(result)
    else:
        template, content = "segments.html", segments_page(result)
    content["headline"] = content["headline"].removesuffix(".")
    content["steps"] = _marked([*run.notes, *content["steps"]], run)
    content["cautions"] = _marked(content["cautions"], run)
    content["command"] = run.command or content["command"]
    content["source"] = run.source or (file and Path(file).name)
    page = _render(template, content | {"title": title})
    with whole_file(path) as draft:
        draft.write(page.encode())


def _marked(sentences: list[str], run: Run) -> list[list[str]]:
    """Return a few distinct sentences, each cut into plain text and parameters by turns."""
    distinct = list(dict.fromkeys(sentences))
    kept = [shortened(sentence, _LONGEST_SENTENCE) for sentence in distinct[:_MOST_SENTENCES]]
    rest = len(distinct) - len(kept)
    kept += [f"And {rest:,} more."] if rest else []
    return [
        [run.phrase(part).strip("`") if place % 2 else part for place, part in enumerate(parts)]
        for parts in map(_PARAMETER.split, kept)
    ]


def _prose(sentence: str) -> str:
    """End each right-to-left name with a mark, or a browser would show “A → B” as “B → A”."""
    return _RIGHT_TO_LEFT_NAME.sub("\\g<0>\N{LEFT-TO-RIGHT MARK}", sentence)


def _render(template: str, content: dict[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader("shoal.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["prose"] = _prose
    environment.globals["paint"] = lambda n: f"background: {color(n)}; color: {ink_on(color(n))}"
    # The page's policy names its one script by this digest, so a browser will run no other.
    script = (files("shoal.report") / "templates" / "page.js").read_text("utf-8")
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return environment.get_template(template).render(
        content, script=Markup(script), script_hash=digest, version=__version__
    )
