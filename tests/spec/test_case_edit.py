import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom.core.errors import GreenroomError
from greenroom.spec.case import Case
from greenroom.spec.edits.case_edit import add_case, as_written, cases_in, change_case, remove_case
from greenroom.spec.yaml import emit

LIST = """\
# The file's own words
- id: first   # one
  agent: 'support'
  input: |  # as typed
    Two
    lines
  checks:
  # about the look-up
  - calls: lookup
    with:
      order: 0x10  # hex
      kind: gift
    # still about it

  # - calls: retired

  - {contains: 42.50}  # a price

# about the second
- {id: second, checks: [calls: a, never_calls: b]}
"""
NEW = Case.model_validate({"id": "new", "checks": [{"calls": "a", "with": {"n": 1}}]})


def changed(text, file="a.yaml", number=0, origins=None, **fields):
    case = Case.model_validate(as_written(cases_in(text, file)[number]) | fields)
    return change_case(text, file, case, origins)


def test_a_changed_value_is_all_that_changes():
    checks = [{"calls": "lookup", "with": {"order": 16, "kind": True}}, {"contains": "42.50"}]
    assert changed(LIST, checks=checks) == LIST.replace("gift", "true")
    assert changed(LIST, input="no") == LIST.replace(
        "|  # as typed\n    Two\n    lines", '"no"  # as typed'
    )
    assert changed(LIST, agent=None, description="A\nB") == LIST.replace(
        "agent: 'support'", "description: |-\n    A\n    B"
    )
    assert changed(LIST, number=1, checks=[{"calls": "c"}, {"never_calls": "b"}]) == LIST.replace(
        "calls: a", "{calls: c}"
    )


def test_one_and_true_are_different_arguments():
    text = "id: a\nchecks:\n  - calls: f\n    with: {n: 1}\n"
    assert changed(text, checks=[{"calls": "f", "with": {"n": True}}]) == text.replace("1", "true")


def test_a_removed_check_takes_its_comments_and_leaves_those_that_stand_apart():
    start, end = LIST.index("  # about the look-up"), LIST.index("  # - calls: retired")
    assert changed(LIST, checks=[{"contains": "42.50"}]) == LIST[:start] + LIST[end:]
    first = as_written(cases_in(LIST, "a.yaml")[0].checks[0])
    assert "# - calls: retired" in changed(LIST, checks=[first])


def test_a_check_that_is_moved_and_changed_keeps_its_comments():
    text = "id: a\nchecks: [\n  {calls: f},  # eff\n  # gee\n  {calls: g}\n]\n"
    assert changed(text, origins=[1, 0], checks=[{"calls": "g", "times": 2}, {"calls": "f"}]) == (
        "id: a\nchecks: [\n  # gee\n  {calls: g, times: 2},\n  {calls: f}  # eff\n]\n"
    )


def test_a_key_that_shares_its_line_with_the_dash_can_go():
    text = "- agent: x\n  # the id\n  id: a\n"
    assert changed(text, agent=None) == "  # the id\n- id: a\n"


def test_json_keeps_its_spelling_and_its_indent():
    text = '{\n\t"id": "\\ud83d\\ude00",\n\t"input": 1.50,\n\t"checks": []\n}'
    assert changed(text, "a.json", checks=[{"calls": "f"}]) == text.replace(
        "[]", '[\n\t\t{\n\t\t\t"calls": "f"\n\t\t}\n\t]'
    )


def test_each_line_keeps_its_own_ending():
    text = "\ufeffid: a\r\n# unix\nagent: x\r\ninput: y"
    assert changed(text, agent="z") == text.replace(": x", ": z")


def test_what_is_shared_is_overridden_in_the_heir_and_refused_at_the_anchor():
    text = (
        "- &a\n  id: a\n  agent: x\n  checks: &c\n    - calls: f\n- <<: *a\n  id: b\n  checks: *c\n"
    )
    assert changed(text, number=1, agent=None, checks=[{"calls": "g"}]) == text.replace(
        "  checks: *c\n", "  checks:\n    - calls: g\n  agent: null\n"
    )
    with pytest.raises(GreenroomError, match=r"a\.yaml: 'a' cannot be changed without"):
        changed(text, checks=[{"calls": "g"}])


def test_a_block_of_text_does_not_swallow_the_comment_below_it():
    text = "id: a\ninput: x\n    # deep\n"
    assert changed(text, input="A\nB") == text.replace("x", '"A\\nB"')


@pytest.mark.parametrize(
    ("text", "added"),
    [
        ("# none yet\n", '- id: new\n  checks:\n    - calls: a\n      with: {"n": 1}\n'),
        ("id: a\n", '---\nid: new\nchecks:\n  - calls: a\n    with: {"n": 1}\n'),
        (LIST, '\n- {id: new, checks: [{calls: a, with: {"n": 1}}]}\n'),
    ],
)
def test_a_case_is_added_in_the_manner_of_the_file_and_removed_without_a_trace(text, added):
    assert add_case(text, "a.yaml", NEW) == text + added
    assert remove_case(text + added, "a.yaml", "new") == text


def test_a_removed_case_takes_its_comment_but_not_the_files():
    second = LIST.index("# about the second")
    assert remove_case(LIST, "a.yaml", "second") == LIST[: second - 1]
    assert remove_case(LIST, "a.yaml", "first") == "# The file's own words\n" + LIST[second:]


def test_an_id_that_is_missing_or_taken_is_named():
    with pytest.raises(GreenroomError, match="it has no case 'third'"):
        remove_case(LIST, "a.yaml", "third")
    with pytest.raises(GreenroomError, match="there is already a case 'first'"):
        add_case(LIST, "a.yaml", Case(id="first"))


AWKWARD = [
    "no",
    "1",
    "a: b",
    " x",
    "a, b]",
    "x #y",
    "- z",
    "a\nb\n",
    "\n\n",
    "é😀",
    "\r\t\x85",
    "---",
]
texts = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=6)
values = st.recursive(
    texts | st.integers(-2, 2) | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
checks = st.one_of(
    st.fixed_dictionaries(
        {"calls": texts},
        optional={"with": st.dictionaries(texts, values, max_size=2), "times": st.integers(1, 3)},
    ),
    st.fixed_dictionaries({"calls_in_order": st.lists(texts, max_size=3)}),
    st.fixed_dictionaries({"contains": texts}),
    st.just({"no_other_changes": True}),
)
bodies = st.fixed_dictionaries(
    {},
    optional={
        "description": texts,
        "agent": texts,
        "input": values,
        "checks": st.lists(checks, max_size=3),
    },
)


def commented(case, margin):
    """A case with a numbered comment above and beside each check."""
    lines = [f"{key}: {emit.inline(value)}" for key, value in case.items() if key != "checks"]
    lines.append("checks:")
    for number, check in enumerate(case.get("checks", [])):
        first, *rest = (f"{key}: {emit.inline(value)}" for key, value in check.items())
        mark = f"# <{case['id']}.{number}>"
        lines += [f"  {mark}", f"  - {first}  {mark}", *(f"    {line}" for line in rest)]
    return f"\n{margin}".join(lines) + "\n"


def in_brackets(case):
    rest = emit.inline({key: value for key, value in case.items() if key != "checks"})[:-1]
    lines = (
        f"  # <{case['id']}.{number}>\n  {emit.inline(check)},  # <{case['id']}.{number}>\n"
        for number, check in enumerate(case.get("checks", []))
    )
    return f" {rest}, checks: [\n{''.join(lines)} ]}}"


STYLES = {
    "list.yaml": lambda cases: "\n".join(f"- {commented(case, '  ')}" for case in cases),
    "documents.yaml": lambda cases: "---\n".join(commented(case, "") for case in cases),
    "brackets.yaml": lambda cases: "[\n" + ",\n".join(map(in_brackets, cases)) + "\n]\n",
    "blocks.yaml": emit.block,
    "line.yaml": emit.inline,
    "line.json": lambda cases: json.dumps(cases if cases[1:] else cases[0]),
    "tall.json": lambda cases: json.dumps(cases, indent="\t", ensure_ascii=False),
}


@pytest.mark.parametrize("file", STYLES)
@settings(max_examples=40)
@given(st.lists(bodies, min_size=1, max_size=3), bodies, st.sampled_from(["\n", "\r\n"]), st.data())
def test_any_edit_reads_back_and_keeps_comments_and_endings(file, bodies, new, ending, data):
    written = [{"id": f"c{number}", **body} for number, body in enumerate(bodies)]
    text = STYLES[file](written).replace("\n", ending)
    before = list(cases_in(text, file))
    number = data.draw(st.integers(0, len(before) - 1))
    old = written[number].get("checks", [])
    pool = [*enumerate(old), *((None, check) for check in new.get("checks", []))]
    chosen = data.draw(st.permutations(pool))[data.draw(st.integers(0, 1)) :]
    origins = [origin for origin, _ in chosen]
    case = Case.model_validate({**new, "id": f"c{number}", "checks": [one for _, one in chosen]})

    edited = change_case(text, file, case, origins)
    assert list(cases_in(edited, file)) == [*before[:number], case, *before[number + 1 :]]
    if case.checks != before[number].checks and f"<c{number}.0>" in text:
        kept = [str(origin) for origin in origins if origin is not None for _ in range(2)]
        assert re.findall(rf"<c{number}\.(\d)>", edited) == kept
    others = re.compile(rf"<c[^{number}]\.\d>")
    assert others.findall(edited) == others.findall(text)
    if ending in text:
        assert set(re.findall(r"\r\n?|\n", edited)) == {ending}

    if data.draw(st.booleans()):  # each check becomes another, in its place
        other = Case.model_validate({**new, "id": case.id})
        assert other in cases_in(change_case(text, file, other), file)
    added = case.model_copy(update={"id": "new"})
    assert list(cases_in(add_case(text, file, added), file)) == [*before, added]
    removed = remove_case(text, file, case.id)
    assert list(cases_in(removed, file)) == before[:number] + before[number + 1 :]
    assert others.findall(removed) == others.findall(text)
