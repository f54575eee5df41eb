"""A damaged file loads, or is refused with a message. Nothing in it is started or run."""

import bz2
import gzip
import io
import json
import lzma
import os
import random
import re
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from greenroom.app.building.folders import build_from_folder
from greenroom.cli.main import app
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.policy.reading import read_policy
from greenroom.spec.load import PluginLoader
from greenroom.spec.program import ProgramLoader
from greenroom.spec.yaml.read import read_document
from greenroom.store.files.held_folder import HeldFolder
from tests.traces import test_tables
from tests.traces.test_bad_input import imported, with_odd_bytes, with_odd_value

ROOT = Path(__file__).parents[2]
ROUNDS = int(os.environ.get("STRESS_ROUNDS", "1"))
LIMITS = Limits()
SLIPS = [
    *"\t\0\x85\ufeff\u2028:-#&*!|>'\"%@`{}[],?\\\n",
    *("", "\n---\n", "&a ", "*a", "<<: *a\n", "!!binary ", "!!int ", "? [a]\n", "${", "}", ".inf"),
    *(".nan", "1e999", "9" * 5000, "0x", "-0", "~", '"\\ud800"', "0s", "9999999999d", "(", "[a-"),
    *("0000-00-00", "9999-12-31T23:59:59-23:59", "²", "٣", "[]", "{}", "-1", "true"),
]


def damaged(text, dice):
    """With a value of another type, another word, a slip of the keys, or a line lost or doubled."""
    way = dice.randrange(4)
    if way == 0:
        return json.dumps(with_odd_value(read_document(text, "f.yaml", LIMITS, []).data, dice))
    if way == 1:
        word = dice.choice(list(re.finditer(r"(?<=[:-] )[^\n,\]}]+|\w+", text)))
        return text[: word.start()] + dice.choice(SLIPS) + text[word.end() :]
    if way == 2:
        at = dice.randrange(len(text))
        return text[:at] + dice.choice(SLIPS) + text[at + dice.choice([0, 1, len(text)]) :]
    lines = text.splitlines(keepends=True)
    at = dice.randrange(len(lines))
    return "".join(lines[:at] + [lines[at]] * dice.choice([0, 2]) + lines[at + 1 :])


def of_plugin(add):
    def load(text):
        loader = PluginLoader(LIMITS)
        add(loader, text, "file.yaml")
        loader.finish()

    return load


def of_program(file):
    def load(text):
        problems = []
        ProgramLoader(LIMITS, problems).add(text, file)
        if problems:
            raise GreenroomError(*problems)

    return load


LOADERS = {
    "plugin": of_plugin(PluginLoader.add_about),
    "tools": of_plugin(PluginLoader.add_tools),
    "map": of_plugin(PluginLoader.add_map),
    "cases": of_plugin(PluginLoader.add_cases),
    "agent": of_program("agents/one.yaml"),
    "flow": of_program("flows/one.yaml"),
    "policy": lambda text: read_policy(text, "policy.yaml", LIMITS, 1_800_000_000 * 10**9),
}


def loads(load, text):
    try:
        load(text)
    except GreenroomError as error:
        assert error.diagnostics and all(one.place for one in error.diagnostics), text
        return False
    except Exception as error:
        error.add_note(text[:2000])
        raise
    return True


@pytest.mark.parametrize("kind", LOADERS)
def test_the_manuals_examples_of_each_authored_file(kind):
    pages = (page.read_text() for page in sorted(ROOT.glob("docs/*.md")))
    blocks = [block for page in pages for block in re.findall(r"(?s)```yaml\n(.*?)```", page)]
    load, dice = LOADERS[kind], random.Random(kind)
    examples = [block for block in blocks if loads(load, block)]
    outcomes = {loads(load, damaged(dice.choice(examples), dice)) for _ in range(300 * ROUNDS)}
    assert outcomes == {True, False}


def test_flows_and_their_documents_all_the_way_to_a_build():
    dice, plugins, outcomes = random.Random(1), [], set()
    for flow in sorted(ROOT.glob("examples/eval/*/reference/flow.yaml")):
        folder = flow.parents[1]
        files = {str(one.relative_to(folder)): one.read_text() for one in folder.rglob("*.yaml")}
        plugins.append(files | {"flows/main.yaml": files.pop("reference/flow.yaml")})
    for _ in range(100 * ROUNDS):
        files = dice.choice(plugins)
        name = dice.choice(["flows/main.yaml", dice.choice(sorted(files))])
        folder = HeldFolder(Path("plugin"), LIMITS, files | {name: damaged(files[name], dice)})
        outcomes.add(build_from_folder(folder, LIMITS, "main", draw=False).report.passed)
    assert outcomes == {True, False}


def test_a_recording_all_the_way_through_a_replay(fresh_sample):
    plugin, dice = fresh_sample(), random.Random(2)
    words = ["test", "--json", "--plugin", str(plugin)]
    recordings = {file: file.read_text() for file in sorted(plugin.glob("evals/cassettes/*"))}
    for _ in range(8 * ROUNDS):
        for file, text in recordings.items():
            file.write_text(json.dumps(with_odd_value(json.loads(text), dice)))
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert len(json.loads(result.stdout)["cases"]) == 5
        assert "Traceback" not in result.stderr


def test_tables_of_traces_and_their_archives(tmp_path):
    dice = random.Random(3)
    saved = [way() for way in test_tables.SAVED.values()]
    tables = [one if isinstance(one, bytes) else one.encode() for one in saved]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr(zipfile.ZipInfo("calls.csv"), tables[0], zipfile.ZIP_DEFLATED)
    tables += [gzip.compress(tables[0], mtime=0), bz2.compress(tables[0]), lzma.compress(tables[0])]
    files = []
    for data in [*tables, archive.getvalue()] * 10 * ROUNDS:
        at = dice.randrange(len(data))
        files += [with_odd_bytes(data, dice), data[:at] + dice.randbytes(1) + data[at + 1 :]]
    result = imported(tmp_path, *files)
    assert result.imported and result.skipped
    assert all(skip.reason for skip in result.skipped)
