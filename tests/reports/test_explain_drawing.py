"""Users' text in a drawing, through the real renderer."""

from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from greenroom.reports.explain.mermaid import Chart
from greenroom.reports.explain.svg import drawn

SYNTAX = (
    *"\"'`[](){}<>|#;:&%*_~\\$@^=-\n\t ",
    *("%%", "%%{init: {}}%%", "end", "-->", "subgraph x", "direction LR", "graph TD", ":::a"),
    *("<script>alert(1)</script>", "<br/>", "<a href='x'>", "&amp;", "#quot;", "#35;", "**b**"),
    *("click n1 call f()", "fa:fa-car", "$$x$$", "__init__", "a_b", "style n1 fill:#f00;"),
    *("accTitle", "classDef", "1.", "---", "ﬂ°°35¶ß", "返金", "возврат", "مبلغ", "é", "🙂", "\\n"),
)
TEXTS = st.lists(st.sampled_from(SYNTAX), max_size=4).map("".join)
ELEMENTS = {"svg", "title", "marker", "g", "rect", "path", "polygon", "text", "tspan"}


def lines_in(svg):
    """Also holds that it is well-formed, and can neither run nor fetch anything."""
    root = fromstring(svg)
    for element in root.iter():
        assert element.tag.removeprefix("{http://www.w3.org/2000/svg}") in ELEMENTS
        assert not [key for key in element.attrib if key.startswith("on") or "href" in key]
        assert "style" not in element.attrib
    return [line.text or "" for line in root.iterfind(".//{*}tspan")]


def chart_of(name, note):
    chart = Chart("TD")
    with chart.group():
        first = chart.node("person", name, note)
    chart.edge(first, chart.node("changes", note), name[:20])
    return chart.source()


@pytest.mark.slow
@settings(max_examples=300)
@given(TEXTS, TEXTS)
@example("direction LR", "end")
@example("1. a", "- b")
def test_text_stays_text(name, note):
    drawn_text = "".join(lines_in(drawn(chart_of(name, note), name)))
    assert sorted("".join(drawn_text.split())) == sorted(
        "".join((name + note * 2 + name[:20]).split())
    )
    assert "".join(name.split()) in "".join(drawn_text.split())


@given(st.text(st.characters(), max_size=12))
def test_any_characters_give_a_sound_drawing_with_both_nodes(text):
    lines = lines_in(drawn(chart_of(text, "kept"), text))
    assert lines.count("kept") == 2
