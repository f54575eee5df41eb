"""The README and the pages of docs/, and the commands that they show."""

import re
import shlex
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby, takewhile
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
WRITTEN = [name for name in PAGES if name != "commands"]  # that one is generated

_PROMPT = re.compile(r"\s*\$ ")
_WORKFLOW_STEP = re.compile(r"\s*(?:- run: )?(greenroom .*)")
_ASSIGNMENT = re.compile(r"[A-Z_]+=")


@dataclass
class Command:
    words: list[str]  # after `greenroom`; none for an `export` or a `cd`
    settings: dict[str, str]
    stdin: str | None = None
    folder: str | None = None  # of a `cd`
    shown: list[str] = field(default_factory=list)  # the output that the page gives

    def __str__(self):
        return " ".join(self.words)


@cache
def tokens_of(file):
    return MarkdownIt("commonmark").enable("table").parse(file.read_text())


def spans_of(file, *kinds):
    inner = (child for token in tokens_of(file) for child in token.children or ())
    return [span for span in inner if span.type in kinds]


def blocks_of(page, *languages):
    fences = [token for token in tokens_of(PAGES[page]) if token.type == "fence"]
    return [fence.content for fence in fences if fence.info in languages]


def commands_of(page):
    """Those of its code blocks, in order."""
    found = []
    for block in blocks_of(page, "console", "sh", "yaml", ""):
        lines = block.replace("\\\n", " ").splitlines()
        if not _PROMPT.match(block):
            steps = (_WORKFLOW_STEP.fullmatch(line) for line in lines)
            lines = [
                f"$ {step[1] if step else line}"
                for step, line in zip(steps, lines, strict=True)
                if step or re.match(r"export |[A-Z_]+=", line)
            ]
        latest = []
        for line in lines:
            if _PROMPT.match(line):
                latest = list(_commands_in(_PROMPT.sub("", line, count=1)))
                found += latest
            elif latest and line.strip():
                latest[-1].shown.append(line)
    return found


def _commands_in(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars="&|<>")
    lexer.whitespace_split = True
    for is_between, group in groupby(lexer, lambda word: word in ("&&", "&", "|")):
        words = [] if is_between else list(group)
        is_export = words[:1] == ["export"]
        assigned = list(takewhile(_ASSIGNMENT.match, words[is_export:]))
        settings = dict(word.split("=", 1) for word in assigned)
        if is_export:
            yield Command([], settings)
        elif words[:1] == ["cd"]:
            yield Command([], {}, folder=words[1])
        elif words[len(assigned) :][:1] == ["greenroom"]:
            given = takewhile(lambda word: word not in ("<", ">", ">>"), words[len(assigned) + 1 :])
            stdin = words[words.index("<") + 1] if "<" in words else None
            yield Command(list(given), settings, stdin)
