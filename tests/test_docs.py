"""The manual's shell sessions and links. Its Python runs as doctests."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SESSIONS = [
    session
    for page in PAGES
    for session in re.findall(r"^\$ crp (.*)\n((?:[^$`].*\n)*)", page.read_text("utf-8"), re.M)
]


@pytest.mark.parametrize(("line", "output"), SESSIONS, ids=[line for line, _ in SESSIONS])
def test_the_binary_prints_what_the_manual_shows(binary, line, output):
    assert binary(line).stdout == output


def test_the_manuals_config_file_runs(binary, tmp_path):
    [text] = re.findall(r"```ini\n(.*?)```", (ROOT / "docs/binary.md").read_text("utf-8"), re.S)
    (tmp_path / "bistro").write_text(text)
    assert "customer 30:" in binary("--config", tmp_path / "bistro").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
