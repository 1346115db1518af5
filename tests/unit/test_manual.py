"""The manual's links lead somewhere, each page is in the README, and its examples are read as it says."""

import re

import pytest
from support import ROOT, cli

import verijury

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        if "://" not in path:
            yield (page.parent / path).resolve() if path else page, anchor


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    broken = [
        (target, anchor)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_lists_each_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}


def test_each_source_file_that_it_names_exists():
    files = [
        path.as_posix()
        for folder in ("src", "tests", "benchmarks", "scripts", "examples")
        for path in (ROOT / folder).rglob("*.py")
    ]
    named = {
        name for page in PAGES[2:] if "internals" in page.parts for name in re.findall(r"`([\w/]+\.py)`", prose(page))
    }
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []


def test_the_example_in_pvl_is_read(tmp_path):
    (tmp_path / "a.pvl").write_text(blocks("reference/pvl.md", "java")[0])
    assert "method increment" in verijury.to_viper(tmp_path / "a.pvl")


def test_the_example_of_a_report_is_what_it_prints(tmp_path):
    (tmp_path / "results.csv").write_text(blocks("reference/reports.md", "csv")[0])
    shown = blocks("reference/reports.md", "console")[0].partition("\n")[2].removesuffix("...\n")
    assert cli("report", "results.csv", cwd=tmp_path).stdout.startswith(shown)
