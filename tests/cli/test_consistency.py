"""One option for each thing, in every command."""

import pytest
from typer.core import TyperGroup

from greenroom.cli.main import COMMANDS, load_command
from tests.support import chat


def spellings():
    """Each command's options, each as the list of its names."""

    def walk(name, command):
        if isinstance(command, TyperGroup):
            for inner_name, inner in command.commands.items():
                yield from walk(f"{name} {inner_name}", inner)
        else:
            yield name, [one.opts for one in command.params]

    return dict(pair for name in COMMANDS for pair in walk(name, load_command(name)))


def having(option):
    return {name for name, options in spellings().items() if any(option in one for one in options)}


@pytest.mark.parametrize(
    ("special", "usual"),
    [
        ("--output", "--out"),
        ("--out", "--output"),
        ("--out", "-o"),
        ("--days", "--since"),
        ("--top", "--limit"),
        ("--note", "--reason"),
        ("--text", "--search"),
        ("--yes", "-y"),
    ],
)
def test_a_command_with_one_spelling_takes_the_usual_one_too(special, usual):
    assert having(special)
    assert having(special) - having(usual) == set()


def test_only_servers_lack_json():
    assert set(spellings()) - having("--json") == {"serve", "mcp"}


def test_coverage_takes_the_from_that_its_own_commands_carry(greenroom):
    greenroom.load(chat("refund"))
    greenroom.write("other.jsonl", '{"messages": [{"role": "user", "content": "Hi"}]}\n')
    report = greenroom.json("coverage", "--from", "other.jsonl")
    assert [path["tools"] for path in report["untested_paths"]] == [[]]


@pytest.mark.parametrize("command", ["load", "shadow-report"])
def test_since_is_rounded_up_to_whole_days(greenroom, command):
    greenroom.load(chat("refund"))
    windows = [[], ["--days", "7"], ["--since", "7d"], ["--since", "36h"]]
    assert [greenroom.json("policy", command, *one)["days"] for one in windows] == [30, 7, 7, 2]
    assert "conflict" in greenroom("policy", command, "--days", 7, "--since", "7d", code=2).stderr
    assert "yet to come" in greenroom("policy", command, "--since", "2200-01-01", code=2).stderr


def test_cases_are_exported_as_one_json_document(greenroom):
    greenroom.cases({"input": "Hi\u2028there"}, {"input": "Bye"})
    exported = greenroom.json("case", "export", "--format", "csv")["cases"]
    assert [case["input"] for case in exported] == ["Hi\u2028there", "Bye"]
    assert greenroom.json("case", "export", "--out", "all.csv") == {"file": "all.csv", "cases": 2}
