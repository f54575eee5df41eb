import re
from collections import Counter
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.manual.pages import PAGES, ROOT, spans_of, tokens_of

FILES = [*PAGES.values(), *ROOT.glob("examples/README.md"), *ROOT.glob("examples/*/README.md")]


def links_of(file):
    spans = spans_of(file, "link_open", "image")
    links = (urlsplit(span.attrGet("href") or span.attrGet("src")) for span in spans)
    return [link for link in links if not link.scheme]


def anchors_of(file):
    """As GitHub makes them."""
    seen = Counter()
    for opening, heading in pairwise(tokens_of(file)):
        if opening.type == "heading_open":
            text = "".join(span.content for span in heading.children)
            anchor = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def broken_links(file):
    for link in links_of(file):
        target = (file.parent / unquote(link.path)).resolve() if link.path else file
        if not target.exists() or (link.fragment and link.fragment not in anchors_of(target)):
            yield link.geturl()


@pytest.mark.parametrize("file", FILES, ids=lambda file: str(file.relative_to(ROOT)))
def test_each_link_and_anchor_leads_somewhere(file):
    assert list(broken_links(file)) == []


def test_a_missing_file_and_a_missing_heading_are_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `map.yaml`\n[a](#the-mapyaml) [b](a.md#map) ![c](c.png) `[d](d.md)`")
    assert list(broken_links(page)) == ["a.md#map", "c.png"]


def test_the_readme_lists_every_page():
    listed = {link.path for link in links_of(PAGES["README"])}
    assert [name for name in PAGES if f"docs/{name}.md" not in listed] == ["README"]


def test_the_product_names_only_pages_that_exist():
    files = [file for file in ROOT.glob("src/**/*") if file.suffix in (".py", ".html", ".md")]
    named = {name for file in files for name in re.findall(r"docs/([\w-]+)\.md", file.read_text())}
    assert named
    assert named - PAGES.keys() == set()
