"""A parser's complaint, retold as the mistake that people make and how to mend it."""

import json
import re

from yaml.error import MarkedYAMLError

from greenroom.core.diagnostic import Diagnostic, Place

_QUOTE = "put the text in quotes"
_CONFLICT = re.compile(r"^<{7}(?: |$)", re.MULTILINE)
_BARE_BRACKETS = re.compile(r"""[{,]\s*\w+:\s+([^\s'"\[{,]+\[\w*\][^\s,}]*)""")
_LEADING_BANG = re.compile(r"^[ -]*\w+: +!(?!!)")
_NO_BREAK_SPACE = re.compile(r"[ -]*(?:[\w.]+:)?\xa0")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")


def control_character(text: str, file: str) -> Diagnostic:
    found = _CONTROL.search(text)
    if found is None:
        return Diagnostic("syntax", "the file is not text", Place(file))
    code = ord(found[0])
    return Diagnostic(
        "syntax",
        f"YAML cannot hold the character U+{code:04X}",
        Place(file, text.count("\n", 0, found.start()) + 1),
        f"remove it, or write \\u{code:04X} inside double quotes",
    )


def json_mistake(error: json.JSONDecodeError, file: str) -> Diagnostic:
    rest = error.doc[error.pos :].lstrip(", \t\n")
    before = error.doc[: error.pos + 1].rstrip("]}").rstrip()
    if rest.startswith(("//", "/*", "#")):
        problem, fix = "JSON has no comments", "remove it, or use a .yaml file"
    elif rest.startswith(("]", "}")) and before.endswith(","):
        problem, fix = "JSON allows no comma after the last item", "remove it"
    elif rest.startswith("'"):
        problem, fix = "JSON has no single quotes", "use double quotes"
    elif not rest or error.msg.startswith("Unterminated"):
        problem, fix = "the JSON ends too early", "close each quote and bracket"
    else:
        problem = f"this is not valid JSON from column {error.colno}"
        fix = "check the commas, quotes and brackets there"
    place = Place(file, error.lineno)
    return _conflict(error.doc, file) or Diagnostic("syntax", problem, place, fix)


def yaml_mistake(error: MarkedYAMLError, text: str, file: str) -> Diagnostic:
    index, problem, fix = _diagnose(error, text.split("\n"))
    return _conflict(text, file) or Diagnostic("syntax", problem, Place(file, index + 1), fix)


def _conflict(text: str, file: str) -> Diagnostic | None:
    found = _CONFLICT.search(text)
    if found is None:
        return None
    place = Place(file, text.count("\n", 0, found.start()) + 1)
    fix = "keep one side and remove the markers"
    return Diagnostic("syntax", "a merge conflict is not resolved", place, fix)


def _diagnose(error: MarkedYAMLError, lines: list[str]) -> tuple[int, str, str]:
    """The line (from 0), the problem and its fix. The words matched are libyaml's and PyYAML's."""
    problem, context = error.problem or "", error.context or ""
    mark = error.problem_mark
    index = min(mark.line if mark else 0, len(lines) - 1)
    column = mark.column if mark else 0
    opened = min(error.context_mark.line, index) if error.context_mark else index
    line = lines[index]
    found = line[column : column + 1]

    if re.match(r"[ -]*\t", line):
        return index, "a tab is used for indentation", "indent with spaces"
    for nearby in (index, opened, max(index - 1, 0)):  # the parser may notice only a line later
        if _NO_BREAK_SPACE.match(lines[nearby]):
            return nearby, "a no-break space stands where a space should", "type an ordinary space"
    if "quoted scalar" in context:
        if "escape" in problem or "hex" in problem:
            fix = "use single quotes, or double the backslash"
            return index, "a backslash inside double quotes starts an escape", fix
        return opened, "a quote is never closed", "close it"
    if _LEADING_BANG.search(line):
        return index, "unquoted text cannot start with '!', which YAML reads as a tag", _QUOTE
    if "alias" in context or "anchor" in context:
        return index, "text that starts with '*' or '&' is read as an alias or anchor", _QUOTE
    if "cannot start any token" in problem:
        fix = "remove the Markdown fence" if line.startswith("```") else _QUOTE
        return index, f"unquoted text cannot start with {found!r}", fix
    if "mapping values" in problem:
        if re.search(r":\s", line[:column]):
            return index, "unquoted text cannot hold ': '", _QUOTE
        fix = "line it up with the keys beside it, and check that the key above ends in ': '"
        return index, "a key is not expected here", fix
    if "simple key" in context:
        return opened, "this line is not `key: value`", "write a colon and a space after the key"
    if "flow" in context:
        return _in_brackets(line, column, index, opened)
    if line[:column].strip(" -"):
        fix = "put the whole text in quotes, and double a ' inside single quotes"
        return index, f"{line[column:].strip()[:40]!r} is not expected here", fix
    return index, "this line does not fit the lines above it", "check its indentation and its '- '"


def _in_brackets(line: str, column: int, index: int, opened: int) -> tuple[int, str, str]:
    if line[: column + 1].endswith("${"):
        fix = 'put it in quotes, as in "${input.id}", or write one item on each line'
        return index, "an unquoted ${...} cannot stand inside { } or [ ]", fix
    if bare := _BARE_BRACKETS.search(line):
        return index, "unquoted text inside { } cannot hold '[]'", f'write "{bare[1]}"'
    fix = "close it, put commas between its items, and quote text that holds , [ ] { } or ': '"
    return opened, "a [ or { is not closed as expected", fix
