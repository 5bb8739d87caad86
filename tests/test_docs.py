"""The docs' examples run, and what they name exists.

A page's `sh` and `python` blocks run in order, in a scratch folder. A `bash` block needs more than that, such as a
server or an AWS account; of those, the `fleetbrain` and `make` commands are checked here, and run by other tests.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from fleetbrain.cli.main import cli
from fleetbrain.sync.directus.config import load_config
from fleetbrain.tools import TOOLS
from tests.helpers import BIN, ROOT, run_json

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in found if language in languages]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.name)
@pytest.mark.slow
def test_the_examples_run(page, tmp_path):
    (tmp_path / "docs").mkdir()
    shutil.copy(ROOT / "docs" / "mcp.md", tmp_path / "docs")
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    for language, code in blocks(page, "sh", "python"):
        command = ["bash", "-euo", "pipefail", "-c", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"


def test_the_other_commands_parse():
    code = "\n".join(code for page in PAGES for _, code in blocks(page, "bash")).replace("\\\n", " ")
    commands = re.findall(r"(?:^|-- |… )fleetbrain ([^|>;\n]+)", code, re.MULTILINE)
    assert commands
    for line in commands:
        command, words = cli, shlex.split(line, comments=True)
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        assert command is not cli, line
        command.make_context(command.name, words)
    for target in re.findall(r"^make ([a-z-]+)", code, re.MULTILINE):
        assert re.search(rf"^{target}:", (ROOT / "Makefile").read_text(), re.MULTILINE), target


def test_the_demo_answers_its_question_from_the_docs():
    question = re.search(r"^Q \?= (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
    best = run_json("search", "--in", ROOT / "docs", question)["results"][0]
    assert (best["id"], best["heading"]) == ("mcp.md", "Connect Claude Code")


def test_the_sample_configs_are_valid(tmp_path):
    [(_, directus)] = blocks(ROOT / "docs" / "sources.md", "json")
    (tmp_path / "cms.json").write_text(directus)
    assert [each.collection for each in load_config(tmp_path / "cms.json").collections] == ["about", "blog"]
    [(_, client)] = blocks(ROOT / "docs" / "mcp.md", "json")
    assert json.loads(client)["mcpServers"]["fleetbrain"]["args"][0] in cli.commands


def test_the_reference_names_every_tool_and_argument():
    reference = (ROOT / "docs" / "tools.md").read_text()
    names = {name for tool in TOOLS.values() for name in (tool.name, *tool.arguments.model_fields)}
    assert {name for name in names if f"`{name}`" not in reference} == set()


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else ()
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
