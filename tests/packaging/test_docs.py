"""Every link in the manual, and every page that the source names, leads somewhere."""

import re

FOLDERS_OF_SOURCE = (
    "adapters bench campaign cli cmake core examples fuzz importing include operators packaging "
    "properties python reference reports tests"
)


def pages_of(source):
    return sorted([*source.glob("*.md"), *source.glob("docs/**/*.md")])


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links_of(page):
    """The file and the anchor of each relative link."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose_of(page)):
        yield ((page.parent / path).resolve() if path else page), anchor


def test_every_link_leads_to_a_file_and_a_heading(source):
    links = [(page, *link) for page in pages_of(source) for link in links_of(page)]
    assert any(anchor for _, _, anchor in links)
    broken = [
        f"{page.name}: {file}#{anchor}"
        for page, file, anchor in links
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


def test_every_page_is_linked_from_another(source):
    pages = pages_of(source)
    linked = {file for page in pages for file, _ in links_of(page) if file != page}
    assert set(pages) - linked <= {source / "README.md"}


def test_every_page_that_the_source_names_exists(source):
    named = {
        (file.name, page)
        for folder in FOLDERS_OF_SOURCE.split()
        for file in (source / folder).rglob("*")
        if file.is_file() and file.suffix != ".pyc"
        for page in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text(errors="replace"))
    }
    assert named
    assert {(file, page) for file, page in named if not (source / page).exists()} == set()


def test_every_source_file_that_the_manual_names_exists(source):
    pattern = rf"`((?:{FOLDERS_OF_SOURCE.replace(' ', '|')})/[\w/.-]*)`"
    named = {path for page in pages_of(source) for path in re.findall(pattern, prose_of(page))}
    assert named
    # my_op stands for an operator that the reader is adding.
    assert {path for path in named if "my_op" not in path and not (source / path).exists()} == set()
