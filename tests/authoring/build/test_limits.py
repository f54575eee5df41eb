import pytest

from greenroom.spec.flow_limits import FlowLimits
from tests.authoring.build.plugins import TOOLS, built, mistakes, report_of, said

READ = "{id: read, tool: shop.ping}"
HELPERS = {
    "flows/shell.yaml": "steps: [{id: run, command: [date]}]",
    "flows/reader.yaml": "steps: [{id: ask, agent: boss, with: a}]",
    "agents/boss.yaml": "model: a:b\nagents: [clerk]",
    "agents/clerk.yaml": "model: a:b\ntools: [shop.ping]",
    "agents/own.yaml": "harness: {command: [agent]}\ntools: []",
}


def limited(limits, *steps, tools=TOOLS):
    files = HELPERS | {"plugin.yaml": f"limits: {limits}", "tools.yaml": tools}
    return report_of(f"steps: [{', '.join(steps)}]", files)


def places(report):
    return [(one.code, str(one.place)) for one in report.failures]


def test_a_denied_command_is_found_wherever_it_is():
    steps = ("{id: a, flow: shell}", "{id: b, agent: own, with: a}", READ)
    assert places(limited("{deny_steps: command}", *steps)) == [
        ("limit:step", "agents/own.yaml:1"),
        ("limit:step", "flows/shell.yaml:1"),
    ]
    free = limited("{}", *steps)
    assert free.passed
    assert free.limits_not_set == ["max_rounds", "deny_steps", "hosts", "writes_need_approval"]


@pytest.mark.parametrize(
    ("hosts", "url", "is_allowed"),
    [
        ("[API.shop.example]", None, True),
        ("['*.shop.example']", "https://a.b.shop.example:8443/x", True),
        ("['*.shop.example']", "https://evilshop.example", False),
        ("[api.shop.example]", "https://api.shop.example.other.example", False),
        ("[api.shop.example]", "https://other.example/api.shop.example", False),
        ("['localhost:8000']", "http://localhost:9000", False),
        ("[]", None, False),
    ],
)
def test_a_host_is_held_to_the_list_through_flows_and_agents(hosts, url, is_allowed):
    tools = TOOLS.replace("credentials", f"url: '{url}', credentials") if url else TOOLS
    report = limited(f"{{hosts: {hosts}}}", "{id: a, flow: reader}", tools=tools)
    assert places(report) == [("limit:host", "agents/clerk.yaml:2")] * (not is_allowed)


def test_a_host_that_no_file_names_is_not_measured():
    tools = TOOLS.replace("credentials", "url: SHOP_URL, credentials")
    report = limited("{hosts: []}", READ, "{id: b, command: [curl]}", tools=tools)
    assert [one.message for one in report.not_measured] == [
        "the host of shop is in the variable SHOP_URL",
        "no file says which hosts command.curl reaches",
    ]


def test_a_wrong_limit_is_a_mistake_in_the_file():
    files = {"plugin.yaml": "limits: {hosts: ['https://a.example'], deny_steps: [comand]}"}
    report = built(f"steps: [{READ}]", files).report
    assert (report.failure_codes, len(report.errors)) == (["build:error"], 2)


@pytest.mark.parametrize(
    ("now", "looser"),
    [
        ({}, ["deny_steps", "hosts", "writes_need_approval", "max_rounds"]),
        ({"hosts": ["*.example"], "max_rounds": 6}, ["hosts", "max_rounds"]),
        ({"hosts": ["b.example"]}, ["hosts"]),
        ({"hosts": ["*.x.a.example"], "deny_steps": ["wait", "command"], "max_rounds": 1}, []),
    ],
)
def test_looser_limits_are_named(now, looser):
    was = {"deny_steps": ["command"], "hosts": ["*.a.example", "b.example:80"], "max_rounds": 5}
    was["writes_need_approval"] = True
    assert FlowLimits(**(was | now if now else {})).looser_than(FlowLimits(**was)) == looser


def loop(more):
    return f"{{id: l, loop: {{n: 0}}, max_rounds: 10, steps: [{READ}], {more}}}"


def test_a_loop_is_within_the_bound_and_can_end():
    stuck = "loop:stuck 1: nothing that `until` reads changes between the rounds of 'l'; give 'n'"
    assert mistakes(f"steps: [{loop('until: n > 3')}]")[0].startswith(stuck)
    for way in ("until: index > 3", "until: steps.read != null", "at_max: continue"):
        assert limited("{max_rounds: 10}", loop(way)).passed
    assert said(limited("{max_rounds: 9}", loop("at_max: continue")).failures) == [
        "limit:rounds 1: 'l' may run 10 rounds, and the limit is 9; write 9 or less"
    ]


KEY = "made0up" * 3


@pytest.mark.parametrize(
    ("step", "secret"),
    [
        (f"value: {{api_key: {KEY}}}", KEY),
        ("value: {password: sunshine}", "sunshine"),
        (f"value: 'Authorization: Bearer {KEY}'", KEY),
        (f"command: [deploy, --token, {KEY}]", KEY),
        (f"wait: 1s  # xoxb-{KEY}", KEY),
        (f"tool: shop.list_orders\n    with: {{status: sk-{KEY}}}", KEY),
        (f"value: https://ana:{KEY}@db.example/", KEY),
        (f"unknown_kind: 1\n    sk-{KEY}: 1", KEY),
    ],
)
def test_a_written_secret_fails_the_build_and_reaches_no_package(step, secret):
    made = built(f"steps:\n  - id: a\n    {step}\n", draw=True)
    assert made.report.failure_codes[-1] == ("build:error" if "kind" in step else "secret:literal")
    assert sorted(made.files) == ["quality.json", "report.md"]
    assert not any(secret in text for text in made.files.values())


def test_what_only_speaks_of_a_secret_is_none():
    flow = """
    description: Basic HTTP2 auth, or a bearer JWT-token. The password is required.
    steps:
      - {id: login2, value: {token: USDC, page_token: abc123def456ghi, api_key: SHOP_KEY_2}}
      - id: a
        value:
          password: ${input.password}
          secret: deploy/prod
          access_token: ${steps.login2.token}
          header: Bearer ${input.token}
          url: https://ana:${input.password}@db.example/
      - {id: b, command: [deploy, --token, "${input.token}"], env: [DEPLOY_TOKEN]}
    """
    assert mistakes(flow) == []
