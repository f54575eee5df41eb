"""Plain data to YAML that readers of YAML 1.1 and of 1.2 both read back the same."""

import re
from typing import Any

import yaml

from greenroom.spec.yaml.scalars import join_surrogates, resolve

_NEVER_FOLD = 1 << 30  # a folded line makes a one-word change a many-line diff
_SHORT = 80
_TEXT = "tag:yaml.org,2002:str"
# What some reader takes for a number, date or boolean, beyond what PyYAML knows to quote.
_LOOKS_TYPED = re.compile(r"[-+]?(?:[0-9._][0-9._:eE+-]*|0[box][0-9a-fA-F_]+)|[yYnN]")
# Only an escape carries these through every reader and editor.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Inline:
    """Marks a value to be written on one line, in brackets."""

    def __init__(self, value: Any) -> None:
        self.value = value


def block(value: Any) -> str:
    """A list or mapping, an entry to a line. Short lists of names stay on one line."""
    return yaml.dump(value, Dumper=_Dumper, allow_unicode=True, width=_NEVER_FOLD, sort_keys=False)


def inline(value: Any) -> str:
    """A value on one line, fit to stand inside brackets or after a key."""
    return block(Inline([value])).rstrip("\n")[1:-1]


def comment(text: str) -> str:
    """Comment lines that hold the text, whatever is in it."""
    lines = (f"# {line}".rstrip() + "\n" for line in join_surrogates(text).splitlines())
    return _NEEDS_ESCAPE.sub(lambda found: ascii(found[0])[1:-1], "".join(lines))


def _style(text: str) -> str | None:
    if _NEEDS_ESCAPE.search(text):
        return '"'
    if "\n" in text:
        # A block cannot open with a tab, and blank lines at its end would not survive an edit.
        fits_block = not text.lstrip("\n").startswith("\t") and text.removesuffix("\n")[-1:].strip()
        return "|" if fits_block else '"'
    if not isinstance(resolve(text), str) or _LOOKS_TYPED.fullmatch(text):
        return '"'
    return None


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def choose_scalar_style(self) -> str:
        # PyYAML gives up on a block for a tab or a space at a line's end, which models write often.
        wants_block = isinstance(self.event, yaml.ScalarEvent) and self.event.style == "|"
        if wants_block and not self.flow_level and not self.simple_key_context:
            return "|"
        style: str = super().choose_scalar_style()
        return '"' if style == "'" else style

    def represent_text(self, text: str) -> yaml.Node:
        text = join_surrogates(str(text))
        return self.represent_scalar(_TEXT, text, _style(text))

    def represent_items(self, items: list[Any] | tuple[Any, ...]) -> yaml.Node:
        node = self.represent_list(items)
        if all(isinstance(item, yaml.ScalarNode) and item.style != "|" for item in node.value):
            node.flow_style = sum(len(item.value) + 2 for item in node.value) <= _SHORT
        return node

    def represent_inline(self, marked: Inline) -> yaml.Node:
        node = self.represent_data(marked.value)
        if isinstance(node, yaml.CollectionNode):
            node.flow_style = True
        return node


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_multi_representer(str, _Dumper.represent_text)  # enums of text
_Dumper.add_representer(list, _Dumper.represent_items)
_Dumper.add_representer(tuple, _Dumper.represent_items)
_Dumper.add_representer(Inline, _Dumper.represent_inline)
