"""Whatever points into the manual must arrive, so that pages and headings can be moved safely."""

import re

from rig import host

PAGES = [*host.ROOT.glob("*.md"), *(host.ROOT / "docs").rglob("*.md")]
SOURCE_FOLDERS = (".ci", "api", "base", "cmake", "config", "daemon", "deploy", "gpu", "tests")
# A page as the source names it: in the repository, or where the package installs it.
NAMED_PAGE = re.compile(rb"(?:(?<![\w/])docs|/usr/share/doc/vigil)/([\w/-]+\.md)(?:#([\w-]+))?")


def prose(page):
    """The page without fenced code, where a comment looks like a heading."""
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """The anchors that GitHub makes of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(file, anchor):
    return file.exists() and (not anchor or anchor in anchors(file))


def links():
    """Each relative link, as its page, the file it names and its anchor."""
    return [
        (page, (page.parent / path).resolve() if path else page, anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page))
    ]


def test_every_link_resolves():
    found = links()
    assert len(found) > 100
    assert [
        (page, file, anchor) for page, file, anchor in found if not resolves(file, anchor)
    ] == []


def test_every_page_is_linked_from_another():
    linked = {file for page, file, _ in links() if file != page}
    assert [page for page in PAGES if page.parent != host.ROOT and page not in linked] == []


def test_every_page_that_the_source_names_exists():
    named = [
        (file, page.decode(), anchor.decode())
        for folder in SOURCE_FOLDERS
        for file in (host.ROOT / folder).rglob("*")
        if file.is_file() and not {"node_modules", "__pycache__"} & set(file.parts)
        for page, anchor in NAMED_PAGE.findall(file.read_bytes())
    ]
    assert named
    docs = host.ROOT / "docs"
    assert [(file, page) for file, page, anchor in named if not resolves(docs / page, anchor)] == []
