import json
import math

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from greenroom.core.diagnostic import Place
from greenroom.core.limits import Limits
from greenroom.spec.yaml import read


@pytest.fixture(autouse=True, params=["libyaml", "python"], scope="module")
def _each_parser(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "python":
            patch.setattr(read, "_PARSER", yaml.BaseLoader)
        yield


def data(text, file="a.yaml", **limits):
    problems = []
    documents = read.read_documents(text, file, Limits(**limits), problems)
    assert problems == []
    return [document.data for document in documents]


def problems(text, file="a.yaml", **limits):
    found = []
    read.read_document(text, file, Limits(**limits), found)
    return [str(problem) for problem in found]


def test_what_only_yaml_1_1_gives_a_type_stays_text():
    words = ["no", "off", "yes", "2026-01-31", "1_000", "12:30", "0b11", "=", "9" * 5000]
    assert data(f"[{', '.join(words)}]") == [words]


def test_the_core_schema_gives_numbers_booleans_and_null():
    text = "[010, 0o17, 0xFF, -3, 1e3, .5, -.inf, True, false, ~, '1', !!str 2, !!float 3]"
    expected = [10, 15, 255, -3, 1000.0, 0.5, -math.inf, True, False, None, "1", "2", 3.0]
    assert repr(data(text)) == repr([expected])


def test_keys_are_text_as_written():
    assert data("007: a\ntrue: b") == [{"007": "a", "true": "b"}]


def test_unicode_line_separators_are_ordinary_characters():
    assert data("a: one\u2028two\x85three\nb: 1") == [{"a": "one\u2028two\x85three", "b": 1}]


@pytest.mark.parametrize("text", ["", " \n", "# nothing yet\n", "---\n", "\ufeff"])
def test_a_file_with_nothing_in_it_has_no_documents(text):
    assert data(text) == []


def test_own_keys_win_over_merged_ones_and_earlier_merges_over_later():
    text = "- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 3, <<: [*a, *b]}\n- {'<<': *a}"
    assert data(text)[0][2:] == [{"x": 3, "y": 1, "z": 2}, {"<<": {"x": 1, "y": 1}}]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_each_key_and_item_has_its_line(ending):
    text = "# note\na:\n  - x\n  - b: 1\n    c: 2\n".replace("\n", ending)
    lines = read.read_document(text, "a.yaml", Limits(), []).lines
    assert lines.by_path == {
        (): 2,
        ("a",): 2,
        ("a", 0): 3,
        ("a", 1): 4,
        ("a", 1, "b"): 4,
        ("a", 1, "c"): 5,
    }
    assert lines.place("a", 1, "absent") == Place("a.yaml", 4)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(JSON, st.sampled_from([None, "\t"]), st.booleans(), st.sampled_from(["a.json", "a.yaml"]))
def test_json_is_read_as_json_reads_it(value, indent, escaped, file):
    value = {"k" * 2000: value, "emoji": "😀"}
    assert data(json.dumps(value, indent=indent, ensure_ascii=escaped), file) == [value]


@pytest.mark.parametrize("file", ["a.json", "a.yaml"])
def test_a_repeated_key_names_both_lines(file):
    assert problems('{"a": 1,\n"b": 2,\n"a": 3}', file) == [
        f"{file}:3: the key 'a' is repeated (first on line 1); keep one of them"
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a:\n\tb: 1", "2: a tab is used for indentation; indent with spaces"),
        ("a: 1\nb: Note: this", "2: unquoted text cannot hold ': '; put the text in quotes"),
        (
            "a: {tool: t, field: items[].price}",
            "1: unquoted text inside { } cannot hold '[]'; write \"items[].price\"",
        ),
        (
            "a: [*.refund]",
            "1: text that starts with '*' or '&' is read as an alias or anchor; "
            "put the text in quotes",
        ),
        (
            "a: &loop [*loop]",
            "1: the alias *loop has no complete &loop before it; if it is text, put it in quotes",
        ),
        (
            "- id:\xa0a\n  input: b",
            "1: a no-break space stands where a space should; type an ordinary space",
        ),
        ("```yaml\na: 1", "1: unquoted text cannot start with '`'; remove the Markdown fence"),
        ("a: @me", "1: unquoted text cannot start with '@'; put the text in quotes"),
        ('a: "open\nb: 1\n', "1: a quote is never closed; close it"),
        (
            'a: "C:\\data"',
            "1: a backslash inside double quotes starts an escape; "
            "use single quotes, or double the backslash",
        ),
        (
            "a: 'it's'",
            '1: "s\'" is not expected here; '
            "put the whole text in quotes, and double a ' inside single quotes",
        ),
        (
            "a: [x, y\nb: 1\n",
            "1: a [ or { is not closed as expected; close it, put commas between its items, "
            "and quote text that holds , [ ] { } or ': '",
        ),
        (
            "a: 1\nb:2\nc: 3",
            "2: this line is not `key: value`; write a colon and a space after the key",
        ),
        (
            "a:\n  - b: 1\n c: 2",
            "3: this line does not fit the lines above it; check its indentation and its '- '",
        ),
        (
            "a: {{name}}",
            "1: a list or mapping stands where a key should; if it is text, put it in quotes",
        ),
        (
            "a: !!python/name:len x",
            "1: the tag '!!python/name:len' cannot be used here; "
            "remove it, or put text that starts with '!' in quotes",
        ),
        (
            "a: 1\nb: \x1b[0m",
            "2: YAML cannot hold the character U+001B; "
            "remove it, or write \\u001B inside double quotes",
        ),
        (
            "a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> other\n",
            "2: a merge conflict is not resolved; keep one side and remove the markers",
        ),
        (
            "a: 1\n---\nb: 2",
            "3: a second document starts here, and this file holds only one; "
            "remove the `---` above",
        ),
    ],
)
def test_a_yaml_mistake_is_named_with_its_line_and_fix(text, expected):
    assert problems(text) == [f"a.yaml:{expected}"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a": 1,}', "1: JSON allows no comma after the last item; remove it"),
        ('{\n// note\n"a": 1}', "2: JSON has no comments; remove it, or use a .yaml file"),
        ("{'a': 1}", "1: JSON has no single quotes; use double quotes"),
        ('{"a":\n[1', "2: the JSON ends too early; close each quote and bracket"),
    ],
)
def test_a_json_mistake_is_named_with_its_line_and_fix(text, expected):
    assert problems(text, "a.json") == [f"a.json:{expected}"]


def test_nesting_is_allowed_up_to_the_limit_and_counts_through_aliases():
    refusal = (
        "lists and mappings are nested more than 3 deep; "
        "flatten them, or raise GREENROOM_MAX_NESTING"
    )
    assert data("a: &a [[x]]\nb: *a", nesting=3) == [{"a": [["x"]], "b": [["x"]]}]
    assert problems("a: [[[x]]]", nesting=3) == [f"a.yaml:1: {refusal}"]
    assert problems("a: &a [[x]]\nb: [*a]", nesting=3) == [f"a.yaml:2: {refusal}"]
    assert problems("[" * 100_000, "a.json", nesting=3) == [f"a.json: {refusal}"]


def test_aliases_that_expand_past_the_limit_are_refused_without_expanding_them():
    levels = [f"- &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 30)]
    assert problems("\n".join(["- &a0 [word]", *levels])) == [
        "a.yaml:7: the file is larger than 16 MB once its aliases are expanded; "
        "split it, or raise GREENROOM_MAX_AUTHORED_BYTES"
    ]
