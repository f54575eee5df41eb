import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from greenroom.authoring.corpus.published import fixture_schemas
from greenroom.core.limits import Limits
from greenroom.spec.descriptions import DESCRIPTIONS
from greenroom.spec.published import schemas
from greenroom.spec.yaml.read import read_documents

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "src/greenroom/app/sample/plugin"
SCHEMAS = schemas() | fixture_schemas()
FOLDERS = {"agents": "agent", "flows": "flow", "cases": "cases"}


def misfits(name, text):
    validator = Draft202012Validator(SCHEMAS[name])
    documents = read_documents(text, "f", Limits(), [])
    assert documents
    return [error.message for one in documents for error in validator.iter_errors(one.data)]


def test_the_committed_schemas_are_current_and_valid():
    files = ROOT.glob("schemas/*")
    committed = {path.name.partition(".")[0]: json.loads(path.read_text()) for path in files}
    assert committed == SCHEMAS, "run `make docs`"
    for schema in SCHEMAS.values():
        Draft202012Validator.check_schema(schema)


def test_each_description_is_published():
    published = json.dumps(SCHEMAS)
    texts = {text for keys in DESCRIPTIONS.values() for text in keys.values()}
    assert [text for text in texts if json.dumps(text) not in published] == []


@pytest.mark.parametrize("path", sorted(SAMPLE.rglob("*.yaml")), ids=lambda path: path.name)
def test_the_sample_fits(path):
    kind = FOLDERS.get(path.parent.name, path.stem.removeprefix("draft-"))
    assert misfits(kind, path.read_text()) == []


@pytest.mark.parametrize(
    ("name", "file"), [("fixture-policy", "policy"), ("authoring-variants", "authoring-variants")]
)
def test_the_corpus_fits(name, file):
    files = list(ROOT.glob(f"examples/eval/*/reference/{file}.json"))
    assert files
    assert [found for one in files for found in misfits(name, one.read_text())] == []


def documented():
    """The YAML of the docs, except fragments of a file and other tools' files."""
    starts = {
        "flow": r"steps:",
        "agent": r"(model|harness):",
        "tools": r"(sources|functions):",
        "map": r"(capabilities|failures):",
        "policy": r"rules:",
        "cases": r"checks:|- id: .*\n(  .*\n)*  checks:",
    }
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")]):
        for block in re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
            kinds = (name for name, key in starts.items() if re.search(f"(?m)^(?:{key})", block))
            if name := next(kinds, None):
                yield pytest.param(name, block, id=f"{page.stem}-{name}")


@pytest.mark.parametrize(("name", "text"), list(documented()))
def test_what_the_docs_show_fits(name, text):
    assert misfits(name, text) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plugin", "version: 1.10"),
        ("tools", "{sources: null, functions: {a: null, b: {aliases: c}}}"),
        ("map", "{capabilities: [{name: a, tools: b}], failures: {detect: low_score}}"),
        (
            "agent",
            "{model: 'a:b', tools: a.*, hooks: {before: ['h.py:f', {python: 'h.py:g'}], after: }}",
        ),
        ("agent", "{model: scripted, script: [{match: hi, turns: [{say: Hello}]}]}"),
        ("flow", "steps: [{id: a, tool: b, retry: 3, on_error: continue, error_kinds: failed}]"),
        ("flow", "steps: [{id: a, command: date, env: TZ}, {id: b, command: [head, -n, 1]}]"),
        ("cases", "{id: 7, checks: [{calls_in_order: a}]}"),
        ("cases", "[{id: a, checks: null}, {id: b}]"),
        ("policy", "rules: [{match: a, action: ask, sequence: [{class: read}]}]"),
        ("policy", "{escalation: off, defaults: {write: refuse}}"),
        ("policy", "{escalation: false, rules: [{match: a, action: refuse, sequence: [b]}]}"),
        ("fixture-policy", "seed_build: {expected: icot_fail, class: advisory, reason: a}"),
    ],
)
def test_shorthands_fit(name, text):
    assert misfits(name, text) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plugin", "nmae: a"),
        ("tools", "functions: {a: {class: raed}}"),
        ("map", "failures: {detect: slow}"),
        ("agent", "instructions: Help."),
        ("agent", "{model: 'a:b', hooks: {before: [{pyhton: a}]}}"),
        ("flow", "steps: []"),
        ("flow", "steps: [{id: a, tool: b, agent: c}]"),
        ("flow", "steps: [{id: a, steps: [{id: b, tool: c, on_error: ignore}]}]"),
        ("flow", "steps: [{id: a, for_each: [1], concurrency: 0, steps: [{id: b, value: 1}]}]"),
        ("cases", "[{id: a, checks: [{call: b}]}]"),
        ("policy", "rules: [{match: a, action: block}]"),
        ("fixture-policy", "seed_build: {expected: fail, class: advisory, reason: a}"),
        ("authoring-variants", "{provider_family: a, variants: [{id: a, class: positive}]}"),
    ],
)
def test_mistakes_do_not(name, text):
    assert misfits(name, text) != []
