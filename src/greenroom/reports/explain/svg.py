"""Mermaid source to SVG. The renderer lays the chart out; of what it writes only shapes and text
are kept, coloured by attributes, so the drawing can stand in a page that allows no inline style."""

import re
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from greenroom.core.codec import digest
from greenroom.reports.explain.mermaid import ENTITY, LOOKS

_NAMESPACE = "http://www.w3.org/2000/svg"
_SHAPES = ("rect", "path", "polygon")
_KEPT = ("transform", "x", "y", "dy", "width", "height", "rx", "ry", "points", "d")
_LONG_NUMBER = re.compile(r"(\.\d\d)\d+(?![\de])")
_INK, _MUTED, _LINE, _PAPER = "#18201c", "#55605a", "#7d8782", "#ffffff"
_PRIVATE_USE = 0xE000
_CAPTION_CHARACTER = 5.4  # pixels, on average


def drawn(source: str, title: str, caption: str = "") -> str:
    """Without HTML labels the renderer shows an entity as it is written. So each is drawn as a
    private-use character, which no label holds, and is put back afterwards."""
    import mmdr  # 27 MB of native code

    codes = {code: chr(_PRIVATE_USE + at) for at, code in enumerate({*ENTITY.findall(source)})}
    meant = {ord(stand_in): int(code) for code, stand_in in codes.items()}
    laid_out = fromstring(mmdr.render(ENTITY.sub(lambda found: codes[found[1]], source)).svg())
    left, top, width, height = (round(float(n)) for n in laid_out.attrib["viewBox"].split())
    laid_width, height = width, height + 28 * bool(caption)
    width = max(width, round(len(caption) * _CAPTION_CHARACTER) + 16)
    left -= (width - laid_width) // 2
    box = {"x": str(left), "y": str(top), "width": str(width), "height": str(height)}
    svg = Element("svg", xmlns=_NAMESPACE, role="img", width=str(width), height=str(height))
    svg.attrib |= {"viewBox": " ".join(box.values()), "class": "explained", "font-size": "14"}
    svg.set("font-family", "Arial, 'Liberation Sans', Helvetica, sans-serif")
    SubElement(svg, "title").text = "".join(filter(str.isprintable, title))
    SubElement(svg, "rect", box | {"class": "paper", "fill": _PAPER})
    arrow = _arrow(svg, f"arrow-{digest(source)[:8]}")
    _Copier(meant, arrow).copy(laid_out, svg, "")
    if caption:
        place = {"x": str(left + 8), "y": str(top + height - 8), "font-size": "11"}
        SubElement(svg, "text", place, fill=_MUTED).text = caption
    return tostring(svg, "unicode") + "\n"


def _arrow(svg: Element, name: str) -> str:
    size = {"markerWidth": "8", "markerHeight": "8", "markerUnits": "userSpaceOnUse"}
    place = {"viewBox": "0 0 10 10", "refX": "5", "refY": "5", "orient": "auto"}
    marker = SubElement(svg, "marker", {"id": name} | size | place)
    SubElement(marker, "path", {"d": "M0 0 10 5 0 10z", "class": "tip", "fill": _LINE})
    return f"url(#{name})"


class _Copier:
    def __init__(self, meant: dict[int, int], arrow: str) -> None:
        self._meant, self._arrow = meant, arrow

    def copy(self, parent: Element, into: Element, part: str) -> None:
        """`part` is the look of the node that this is in, or `cluster` or `edgeLabel`."""
        for child in parent:
            tag, classes = child.tag.rpartition("}")[2], child.get("class", "").split()
            kept = {
                key: _LONG_NUMBER.sub(r"\1", child.attrib[key]) for key in _KEPT if child.get(key)
            }
            if tag == "g":
                own = next((c for c in classes if c in (*LOOKS, "cluster", "edgeLabel")), part)
                self.copy(child, SubElement(into, "g", kept) if kept else into, own)
            elif tag == "text" and "".join(child.itertext()).strip():
                self._text(child, SubElement(into, "text", kept), part)
            elif tag in _SHAPES and kept:
                SubElement(into, tag, kept | self._paint(classes, part))

    def _paint(self, classes: list[str], part: str) -> dict[str, str]:
        if part in LOOKS:
            look = LOOKS[part]
            paint = {"class": f"as-{part}", "fill": look.fill, "stroke": look.stroke}
            return paint | ({"rx": "16", "ry": "16"} if part in ("terminal", "outside") else {})
        if part == "cluster":
            paint = {"class": "frame", "fill": "#f8f9f8", "stroke": "#c5ccc8"}
            return paint | {"rx": "10", "stroke-dasharray": "5 4"}
        if part == "edgeLabel":
            return {"class": "paper", "fill": _PAPER, "rx": "4"}
        line = {"class": "link", "fill": "none", "stroke": _LINE, "stroke-width": "1.2"}
        dashes = {"stroke-dasharray": "4 3"} if "edge-pattern-dotted" in classes else {}
        return line | dashes | {"marker-end": self._arrow}

    def _text(self, text: Element, into: Element, part: str) -> None:
        """A node's first line is its name, and the rest says what it is."""
        into.set("text-anchor", "middle")
        for number, row in enumerate(text):
            is_name = part in LOOKS and not number
            line = SubElement(into, "tspan", {key: row.get(key, "0") for key in ("x", "y", "dy")})
            line.attrib |= {"class": "name", "fill": _INK} if is_name else {"fill": _MUTED}
            if not is_name:  # an em is the line's own size, and the layout took it as 14
                top = (float(line.attrib.pop("y").removesuffix("em")) + 1.1) * 14
                line.attrib |= {"y": f"{top:.1f}", "dy": "0", "font-size": "12.5"}
            line.text = "".join(row.itertext()).translate(self._meant)
