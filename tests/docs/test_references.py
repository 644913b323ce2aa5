"""What the pages point to exists: other pages, their headings, and files of the repository."""

import os
import re
from pathlib import Path

import pytest
from support.project import ROOT

PAGES = [
    str(page.relative_to(ROOT)) for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
]
TOP_FOLDERS = (
    "bench|cmake|docs|examples|include|packages|python|requirements|scripts|src|tests|tools"
)


def prose_of(page):
    return re.sub(r"^```.*?^```", "", (ROOT / page).read_text(), flags=re.DOTALL | re.MULTILINE)


def links_of(page):
    """The relative ones, each as a path from the root and an anchor."""
    text = re.sub(r"`[^`\n]*`", "code", prose_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        yield os.path.normpath(Path(page).parent / path) if path else page, anchor


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links_of(page)
        if not (ROOT / path).exists() or (anchor and anchor not in anchors_of(path))
    ]
    assert broken == []


def test_the_readme_links_every_page():
    assert set(PAGES) - {path for path, _ in links_of("README.md")} == {"README.md"}


# The tutorial's paths are those of the reader's project.
@pytest.mark.parametrize("page", [page for page in PAGES if page != "docs/tutorial.md"])
def test_the_files_that_a_page_names_exist(page):
    text = prose_of(page)
    paths = re.findall(rf"`((?:{TOP_FOLDERS})/[\w./-]+)`", text)
    paths += [
        f"include/{name}" for name in re.findall(r"`<((?:mln|mlrt|syn)/[\w/]+\.h\w*)>`", text)
    ]
    assert [path for path in paths if not (ROOT / path).exists()] == []
