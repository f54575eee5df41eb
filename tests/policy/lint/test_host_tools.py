import pytest

from tests.policy.lint.linting import fix_of, rule, warned

CODE = "host-tools"


@pytest.mark.parametrize(
    "written, corrected",
    [
        ("tool.class == 'destructive'", "tool.class in ['destructive', 'host.destructive']"),
        (
            "job.tainted && \"write\" == tool['class']",
            "job.tainted && tool.class in ['write', 'host.write']",
        ),
        ("tool.class != 'read'", "!(tool.class in ['read', 'host.read'])"),
        (
            "tool.class in ['read', 'write', 'host.write']",
            "tool.class in ['read', 'host.read', 'write', 'host.write']",
        ),
    ],
)
def test_the_fix_names_both_forms(written, corrected):
    assert fix_of(CODE, rule("*", "ask", written)) == ["edit", "r0", "--when", corrected]
    assert warned(CODE, rule("*", "ask", corrected)) == []


@pytest.mark.parametrize(
    "when",
    [
        "tool.class == 'host.write'",
        "tool.class == 'write' || tool.class == 'host.write'",
        "tool.class == 'write' && tool.class != 'host.write'",
        "tool.class == 'write' || tool.class.startsWith('host.')",
        "tool.outbound && args.note == 'write'",
    ],
)
def test_a_condition_that_minds_host_tools_is_clean(when):
    assert warned(CODE, rule("*", "ask", when)) == []


def test_egress_counts_where_a_host_tool_has_that_class():
    egress = rule("*", "ask", "tool.class == 'egress'")
    assert warned(CODE, egress) == []
    assert warned(CODE, egress, labels={"bank.pay": {"class": "host.egress"}}) == ["r0"]


@pytest.mark.parametrize("rest", ["\n&& true", "\t&& true", f" && args.a == '{'x' * 980}'"])
def test_a_condition_that_cannot_be_copied_is_only_described(rest):
    assert fix_of(CODE, rule("*", "ask", f"tool.class == 'write'{rest}"))[-1] == (
        "<the condition, with 'host.write' beside 'write'>"
    )
