"""What `plugin check` finds beyond the files' form."""

FLOW = """owner: ann
steps:
  - id: sign
    approval: Go on?
    deciders: [admins, "team:finance"]
    escalation: ["0.5:team:desk"]
"""
TOOLS = """functions:
  pay:
    approval:
      escalation: ["0.5:team:night"]
"""


def test_a_provider_must_exist_but_need_not_be_installed(greenroom):
    greenroom.write("agents/desk.yaml", "instructions: Help.\nmodel: opnai:gpt-4o\n")
    said = greenroom("plugin", "check", code=2).stderr
    assert "agents/desk.yaml:2: opnai:gpt-4o: unknown provider 'opnai'" in said
    greenroom.write("agents/desk.yaml", "model: cohere:command-r\n")
    assert greenroom.json("plugin", "check")["agents"] == ["desk"]


def test_people_that_the_tenant_lacks_are_warned_of_once_it_has_a_store(greenroom):
    greenroom.write("flows/review.yaml", FLOW)
    greenroom.write("tools.yaml", TOOLS)
    assert greenroom.json("plugin", "check")["warnings"] == []
    greenroom("user", "add", "bo", "--role", "operator")
    greenroom("team", "add", "desk", "bo")
    said = greenroom("plugin", "check").stderr
    assert [line.partition(";")[0] for line in said.splitlines()] == [
        "warning: flows/review.yaml:1: the tenant has no user 'ann'",
        "warning: flows/review.yaml:5: the tenant has nobody in a team 'finance'",
        "warning: tools.yaml:4: the tenant has nobody in a team 'night'",
    ]
