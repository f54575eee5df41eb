import pytest

from greenroom.core.job import Content, StepContent
from greenroom.core.message import Message

MESSAGES = [
    Message("user", "Hello"),
    Message("system", "Be brief"),
    Message("system", None),
    Message("assistant", "Hi"),
    Message("system", "Be kind"),
]


@pytest.mark.parametrize(
    ("sent", "instructions"),
    [
        ([], None),
        ([((0, 1), (2, 4))], None),
        ([(), ((0, 1),), ((0, 4),), ((0, 5),)], "Be brief"),
        ([((0, 5),)], "Be brief\n\nBe kind"),
        ([((4, 5), (0, 2))], "Be kind\n\nBe brief"),
    ],
)
def test_the_instructions_are_those_of_the_first_call_that_was_sent_any(sent, instructions):
    content = Content([StepContent(sent=runs) for runs in sent], MESSAGES)
    assert content.instructions == instructions
