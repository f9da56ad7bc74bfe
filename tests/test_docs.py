"""The manual against the product: its blocks run, its links lead somewhere, its lists are whole."""

import doctest
import json
import os
import re
import subprocess
import sys
from importlib import import_module
from inspect import signature
from itertools import pairwise
from pathlib import Path

import pytest
from typer.main import get_command

import swarmids
from swarmids.classifiers.registry import CLASSIFIERS, classifier_module
from swarmids.cli.app import app
from swarmids.search.names import OPTIMIZERS, RIVALS
from swarmids.studies.specification import TABLES, Study
from swarmids.traffic.analyzers.registry import CLASSES
from swarmids.traffic.model.features import FEATURES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [path for path in (ROOT / "src").rglob("*.py") if ">>> " in path.read_text()]


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def quoted(name):
    """What a page of the manual sets in backticks, outside its blocks."""
    return re.findall("`(.+?)`", prose(ROOT / "docs" / name))


def anchors(page):
    """Those that GitHub makes of the page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_blocks_of_a_page_run_in_order(page, real, tmp_path):
    text = page.read_text()
    if re.search("nsl-kdd|NSL-KDD|SWARMIDS_DATA", text):
        real("nsl-kdd")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    python = ""  # a page's Python blocks build on each other
    scripts = []
    for language, title, body in BLOCK.findall(text):
        if title:
            (tmp_path / title).write_text(body)
        elif language == "python":
            python += body
        elif language == "sh" and body.startswith("make "):
            # These set up the environment that this test runs in, so only their targets are tried.
            scripts.append(f"cd '{ROOT}'\n" + body.replace("make ", "make --dry-run "))
            scripts += ["swarmids demo"] * ("make demo" in body)  # later blocks read its files
        elif language == "sh":
            scripts.append(body)
    commands = [["bash", "-euc", script] for script in scripts] + [[sys.executable, "-c", python]]
    for command in commands:
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True,
            stdin=subprocess.DEVNULL, timeout=600,
        )  # fmt: skip
        assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    broken = []
    for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", prose(ROOT / "README.md")))
    assert linked == {page.name for page in PAGES[1:]}


def test_the_reference_has_just_the_commands_and_options_that_exist():
    group = get_command(app)
    options = {
        name
        for command in (group, *group.commands.values())
        for parameter in command.params
        for name in parameter.opts
        if name.startswith("--")
    }
    spans = quoted("reference.md")
    assert set(re.findall(r"--[a-z-]+", " ".join(spans))) == options | {"--help"}
    section = prose(ROOT / "docs" / "reference.md").split("\n## ")[1]
    assert set(re.findall(r"(?:^\| |, )`([a-z]+)", section, re.MULTILINE)) == set(group.commands)


def test_the_reference_has_every_public_name():
    assert not set(swarmids.__all__) - set(quoted("reference.md"))


def test_the_reference_gives_each_optimizer_beside_its_class():
    spans = quoted("reference.md")
    named = {(name, path.rpartition(".")[2]) for name, path in (OPTIMIZERS | RIVALS).items()}
    assert not named - set(pairwise(spans))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_reference_gives_a_classifiers_true_defaults(name):
    section = prose(ROOT / "docs" / "reference.md").partition("## Classifiers")[2]
    (row,) = re.findall(rf"^\| `{name}` .*", section, re.MULTILINE)
    parameters = signature(classifier_module(name).fit).parameters
    for key, text in re.findall(r"`(\w+)=(.+?)`", row):
        value = json.loads(text) if re.match(r"\d|true|false", text) else text
        assert parameters[key].default == value, key


def test_every_key_of_a_study_file_is_described():
    keys = {key for table in (Study, *TABLES.values()) for key in table.model_fields}
    assert not keys - set(re.findall(r"\w+", " ".join(quoted("studies.md"))))


def test_every_class_of_finding_and_flow_feature_is_described():
    assert not set(CLASSES) - set(quoted("defenders.md"))
    assert not set(FEATURES) - set(quoted("inputs.md"))


def test_the_architecture_names_every_layer_and_only_paths_that_exist():
    package, spans = ROOT / "src" / "swarmids", quoted("architecture.md")
    assert not {path.parent.name for path in package.glob("*/__init__.py")} - set(spans)
    paths = [span for span in spans if "/" in span]
    assert paths
    assert not [path for path in paths if not ((package / path).exists() or (ROOT / path).exists())]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_docstring_examples(path):
    name = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    result = doctest.testmod(import_module(name.removesuffix(".__init__")))
    assert result.attempted
    assert not result.failed
