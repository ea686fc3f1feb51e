"""The manual's examples run, its links lead somewhere, and its generated parts are current."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from ecohealth import InputError
from ecohealth.cli.main import cli
from ecohealth.output.figures.fonts import require_fonts

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
# After the language, a block of TOML may name the file that the reader is to save it as.
BLOCK = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks_of(name):
    return BLOCK.findall(PAGES[name].read_text("utf-8"))


WITH_EXAMPLES = sorted(n for n in PAGES if {"sh", "python"} & {block[0] for block in blocks_of(n)})


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_of_a_page_run_in_order(name, tmp_path, monkeypatch):
    if any('language = "zh"' in text for _, _, text in blocks_of(name)):
        try:
            require_fonts(["等级"])
        except InputError:
            pytest.skip("no Chinese font is installed")
    for folder in "sites", "data":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for language, file, text in blocks_of(name):
        if file:
            Path(file).write_text(text, "utf-8")
        elif language == "python":
            exec(text, names)
        elif language == "sh":
            for line in text.splitlines():
                result = CliRunner().invoke(cli, shlex.split(line)[1:], catch_exceptions=False)
                assert result.exit_code == 0, f"{line}\n{result.output}"


def test_commands_that_need_the_readers_own_files_at_least_parse():
    lines = [line for name in PAGES for *_, text in blocks_of(name) for line in text.splitlines()]
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("ecohealth ")
    ]
    assert len(commands) > 20
    for command, *arguments in commands:
        cli.commands[command].make_context(command, arguments)


@pytest.mark.parametrize("name", sorted(PAGES))
def test_links_lead_somewhere(name):
    page = PAGES[name]
    for path, anchor in re.findall(r'(?:\]\(|src=")([^)"#]*)#?([^)"]*)', page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_generated_parts_are_current():
    current = runpy.run_path(str(ROOT / "docs/generate.py"))["current"]
    for page in PAGES.values():
        assert current(page.read_text("utf-8")) == page.read_text("utf-8"), "run docs/generate.py"


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(
        r"^python3 .*pytest.*", PAGES["README.md"].read_text("utf-8"), re.MULTILINE
    )
    assert command in (ROOT / ".ci/run").read_text("utf-8")
    assert command in PAGES["README.zh.md"].read_text("utf-8")
