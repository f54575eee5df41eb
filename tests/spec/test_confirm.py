import pytest

from greenroom.core.errors import GreenroomError
from greenroom.core.function import FunctionClass
from greenroom.core.limits import Limits
from greenroom.spec.edits.confirm_classes import confirm_classes

BOTH = "functions:\n  a: {class: read}\n  b: {class: write}\n"
EDITS = [
    ("", BOTH),
    ("# mine", f"# mine\n{BOTH}"),
    ("functions:\n", BOTH),
    ("functions: {}\n", BOTH),
    ("functions:\n  a:\n", BOTH),
    ("functions:\n  a: {guessed: true}\n  b: {guessed: true, class: read}", BOTH),
    ("sources:\n  s: {python: s.py}  # ours\n", "sources:\n  s: {python: s.py}  # ours\n" + BOTH),
    ("functions:\r\n  a: {class: write}\r\n", BOTH.replace("\n", "\r\n")),
    ("functions: {a: {}}\n", "functions: {a: {class: read}, b: {class: write}}\n"),
    (
        "functions:\n    a:  # one\n        guessed: true  # two\n        level: secret\n"
        "sources:\n",
        "functions:\n    a:  # one\n        # two\n        level: secret\n        class: read\n"
        "    b: {class: write}\nsources:\n",
    ),
]


def confirmed(text, file="tools.yaml"):
    return confirm_classes(
        text, {"a": FunctionClass.READ, "b": FunctionClass.WRITE}, file, Limits()
    )


@pytest.mark.parametrize(("before", "after"), EDITS)
def test_only_the_classes_and_their_marks_change(before, after):
    assert confirmed(before) == after


def test_json_stays_json():
    text = confirmed('{"functions": {"a": {"guessed": true}}}', "tools.json")
    assert "".join(text.split()) == '{"functions":{"a":{"class":"read"},"b":{"class":"write"}}}'


def test_an_edit_that_would_change_another_function_is_refused():
    with pytest.raises(GreenroomError, match="edit it by hand"):
        confirmed("functions:\n  a: &same {class: write}\n  c: *same\n")
