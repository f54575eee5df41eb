"""Each command and option that a page names, in a block or in its prose, is one that exists."""

import re
import shlex
from contextlib import suppress

import pytest
import typer
from typer._click.exceptions import BadOptionUsage, BadParameter, UsageError
from typer.core import TyperGroup

from greenroom.cli.main import COMMANDS, app
from greenroom.cli.reference import reference
from tests.manual.pages import PAGES, WRITTEN, commands_of, spans_of

OF_OTHER_PROGRAMS = {"--greenroom-allow-stale", "--greenroom-record", "--greenroom-live"}


def parse(words):
    """As the command line does, up to where it would run."""
    command, context, name = typer.main.get_command(app), None, "greenroom"
    while True:
        context = command.make_context(name, list(words), parent=context)
        words = [*context._protected_args, *context.args]
        if not isinstance(command, TyperGroup):
            return
        name, command, words = command.resolve_command(context, words)


def mistake_in(words, *, may_be_partial=False):
    try:
        with suppress(*((BadParameter, BadOptionUsage) if may_be_partial else ())):
            parse(words)
    except UsageError as error:
        return f"{' '.join(words)}: {error.format_message()}"
    return None


def mentions_of(page):
    """Such as `greenroom keep JOB`, or `policy set --escalation off`."""
    for span in spans_of(PAGES[page], "code_inline"):
        first, _, rest = span.content.partition(" ")
        if re.match(r"[a-z]|--", rest) and first in ("greenroom", *COMMANDS):
            text = rest if first == "greenroom" else span.content
            if text not in COMMANDS:  # a group's name alone would print its help
                yield shlex.split(re.sub(r"[\[\]]", "", text))


@pytest.mark.parametrize("page", WRITTEN)
def test_each_command_parses(page):
    whole = [mistake_in(command.words) for command in commands_of(page) if command.words]
    partial = [mistake_in(words, may_be_partial=True) for words in mentions_of(page)]
    assert list(filter(None, whole + partial)) == []


@pytest.mark.parametrize(
    "text",
    ["kept JOB", "policy alow x", "test --recrod", "keep", "job show A B", "test --repeat x"],
)
def test_a_wrong_command_does_not(text):
    assert mistake_in(text.split())


def test_each_option_in_the_prose_exists():
    known = {*re.findall(r"--[a-z-]+", reference()), *OF_OTHER_PROGRAMS}
    spans = [(page, span) for page in WRITTEN for span in spans_of(PAGES[page], "code_inline")]
    named = {(page, re.match(r"--[a-z-]+|", span.content)[0]) for page, span in spans}
    assert [(page, option) for page, option in named if option and option not in known] == []
