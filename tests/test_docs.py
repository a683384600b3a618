"""The manual is true: its examples run, its links lead somewhere, and its names are the code's."""

import doctest
import importlib
import inspect
import re
import shlex
import shutil
from operator import attrgetter
from pathlib import Path

import pytest
from PIL import Image
from typer.main import get_command
from typer.testing import CliRunner

import shoal
from shoal.association.collection import MOST_BASKETS
from shoal.association.itemsets import ais, rarm, setm
from shoal.association.rows import LONGEST_BASKET
from shoal.association.thresholds import MOST_CELLS
from shoal.cli.app import app
from shoal.cluster.checks import MOST_CLUSTERS, MOST_ROWS
from shoal.tables.limits import MOST_COLUMNS
from shoal.workflows.pictures.opening import MOST_PIXELS

ROOT = Path(__file__).parents[1]
PACKAGE = Path(shoal.__file__).parent
README = ROOT / "README.md"
PAGES = [README, ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# These need a Dask scheduler, a pretrained model or minutes of compiling.
CANNOT_RUN = re.compile(r"--scheduler|Client\(|SentenceTransformer|shoal warmup")
# The files that examples name as the reader's own.
PENGUINS = ("customers.csv", "new_customers.csv", "events/1.csv")
BASKETS = ("orders.csv", "days/1.csv")


def text(path):
    return path.read_text("utf-8")


def blocks(page, language):
    return [code for its_language, code in FENCE.findall(text(page)) if its_language == language]


def prose(page):
    return FENCE.sub("", text(page))


def commands(page):
    return re.findall(r"^(?:\.venv/bin/)?(shoal .*)", "".join(blocks(page, "sh")), re.MULTILINE)


def links(page):
    """Yield the file and the anchor of each link within the project."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def each_page(having=text):
    pages = [page for page in PAGES if having(page)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def _in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def _with_files(_in_a_clone):
    for names, example in (PENGUINS, "penguins.csv"), (BASKETS, "baskets.csv"):
        for path in map(Path, names):
            path.parent.mkdir(exist_ok=True)
            shutil.copy(Path("examples", example), path)
    Path("points.csv").write_text("name,x,y\nA,1,1\nB,1,4\nC,4,1\nD,4,4\nE,8,1\n")
    Path("baskets.txt").write_text("bread,milk\nbread,jam,milk\njam\nbread,milk,tea\n")
    Image.open(ROOT / "docs/report.png").convert("RGB").resize((60, 40)).save("photo.jpg")


@each_page(lambda page: blocks(page, "python"))
@pytest.mark.usefixtures("_in_a_clone")
def test_python_examples_give_what_they_show(page):
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0
    for code in blocks(page, "python"):
        if not code.startswith(">>> "):
            program = compile(code, page.name, "exec")
            if not CANNOT_RUN.search(code):
                exec(program, {})


@each_page(commands)
@pytest.mark.usefixtures("_with_files")
def test_commands_succeed(page):
    for command in commands(page):
        if not CANNOT_RUN.search(command):
            arguments = shlex.split(command, comments=True)[1:]
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, f"{command}\n{result.output}"


def test_the_manual_has_every_flag_and_no_other():
    options = [option for each in get_command(app).commands.values() for option in each.params]
    spellings = [{*it.opts, *it.secondary_opts} for it in options if it.opts[0].startswith("-")]
    # Spans of code and whole commands, but not those of other programs.
    spans = [span for page in PAGES for span in re.findall(r"`((?:shoal |-)[^`]+)`", prose(page))]
    spans += [command for page in PAGES for command in commands(page)]
    named = set(re.findall(r"(?<!\S)--?[a-z][a-z-]*", " ".join(spans)))
    assert [flag for flag in spellings if not flag & named] == []
    scripts = "".join(map(text, ROOT.glob("benchmarks/*.py")))
    unknown = named.difference(["--help", "--version"], *spellings)
    assert [flag for flag in unknown if f'"{flag}"' not in scripts] == []


@each_page()
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), f"{file.name}#{anchor}"


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {file for file, _ in links(README)} == {README}


@pytest.mark.parametrize(
    ("what", "most"),
    [
        ("Rows, and columns", MOST_ROWS),
        ("Clusters", MOST_CLUSTERS),
        ("Baskets", MOST_BASKETS),
        ("Items in one basket", LONGEST_BASKET),
        ("all their lists", MOST_CELLS),
        ('"ais"`', ais.MOST_COUNTERS),
        ('"setm"`', setm.MOST_ROWS),
        ("`SupportTrie`", rarm.MOST_PAIRS),
        ("Columns of a table", MOST_COLUMNS),
        ("A picture", MOST_PIXELS),
    ],
)
def test_the_stated_limit_is_the_one_in_force(what, most):
    assert re.search(rf"{what} \| {most:,}[ .]", text(ROOT / "docs/limits.md"))


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([it.replace(annotation=it.empty) for it in parameters]))


def test_the_reference_has_every_public_name_and_its_signature():
    entry = r"^- \[`([\w.]+)`\]\(\S+?\)(?:`(\(.*\))`)?"
    entries = dict(re.findall(entry, text(ROOT / "docs/reference.md"), re.MULTILINE))
    assert {name.partition(".")[0] for name in entries} == set(shoal.__all__)
    for name, shown in entries.items():
        value = attrgetter(name)(shoal)
        # Results and errors are made by Shoal, so their constructors are not for the reader.
        if shown or inspect.isroutine(value) or hasattr(value, "fit"):
            assert name + shown == name + signature(value)


@pytest.mark.parametrize("name", shoal.__all__)
def test_help_covers_a_public_name_and_its_methods(name):
    value = getattr(shoal, name)
    assert value.__doc__
    methods = [it for it in inspect.getmembers(value, callable) if not it[0].startswith("_")]
    assert [own for own, method in methods if not inspect.getdoc(method)] == []


@pytest.mark.parametrize(
    "source",
    [path for path in sorted(PACKAGE.rglob("*.py")) if ">>> " in text(path)],
    ids=lambda path: path.stem,
)
def test_docstring_examples_give_what_they_show(source):
    name = ".".join(source.relative_to(PACKAGE.parent).with_suffix("").parts)
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted > failed == 0
