import base64
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

EXAMPLES = Path(__file__).parents[2] / "examples"


class Page(HTMLParser):
    """A report as its reader sees it: the words, the tables by their ids, and the figures."""

    def __init__(self, path):
        super().__init__()
        self.html, self.size = path.read_text("utf-8"), path.stat().st_size
        self.tags, self.tables, self.figures = [], {}, {}
        self._words, self._rows, self._in_cell = [], [], False
        self.feed(self.html)
        self.text = re.sub(r"\s+", " ", "".join(self._words))

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.tags.append((tag, attributes))
        if "listing" in attributes.get("class", ""):
            self._rows = self.tables[attributes["id"]] = []
        elif tag == "article":
            self._rows = []
        elif tag == "tr":
            self._rows.append([])
        elif tag in ("td", "th"):
            self._rows[-1].append("")
            self._in_cell = True
        elif tag == "img" and "svg" in attributes["src"]:
            svg = ElementTree.fromstring(base64.b64decode(attributes["src"].partition(",")[2]))
            self.figures[attributes["alt"]] = svg

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self._rows[-1][-1] = self._rows[-1][-1].strip()
            self._in_cell = False

    def handle_data(self, data):
        if self.cdata_elem not in ("script", "style"):
            self._words.append(data)
        if self._in_cell:
            self._rows[-1][-1] += data

    def labels(self, figure):
        return [text.text for text in self.figures[figure].iterfind(".//{*}text")]


@pytest.fixture
def read():
    return Page


@pytest.fixture
def report(tmp_path):
    def write(result, **options):
        result.report(tmp_path / "report.html", **options)
        return Page(tmp_path / "report.html")

    return write


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES
