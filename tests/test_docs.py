"""Every example in the manual runs: each Python block, and each `earnest` line of a shell block."""

import re
import shlex
import sys
from pathlib import Path

import matplotlib
import pytest

from earnest.cli import main
from earnest.simulate import simulate_community

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    text = page.read_text(encoding="utf-8")
    for language, block in re.findall(
        r"^```(python|sh)\n(.*?)^```", text, re.DOTALL | re.MULTILINE
    ):
        if language == "python":
            yield block
        else:
            lines = (
                shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines()
            )
            yield from (words for words in lines if words[:1] == ["earnest"])


@pytest.fixture(scope="module")
def my_community(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "my-community"
    simulate_community(
        users=400,
        badge="Commentator",
        action="comment",
        threshold=10,
        other_action="answer",
        text=True,
    ).write(folder)
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name
)
def test_examples_run(page, real_data, my_community, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    Path("beer.stackexchange.com.7z").symlink_to(real_data / "beer-2020.7z")
    Path("my-community").symlink_to(my_community)
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, page.name, "exec"), names)
            continue
        monkeypatch.setattr(sys, "argv", example)
        with pytest.raises(SystemExit) as ended:
            main()
        assert ended.value.code == 0, example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, section in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if section:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert section in {
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            }
