"""The sample plugin with something on every page of the studio, and the way to each page."""

import re

from greenroom.server.studio.routes import PAGES
from tests.edge import eventually
from tests.evals.comparing.traffic import MODEL
from tests.reported_nodes import report_node

# Downloads, and parts of pages that a script fetches
NOT_PAGES = {
    "/studio/audit/download",
    "/studio/bench/progress/{run}",
    "/studio/cases/export.csv",
    "/studio/look/{job:path}",
    "/studio/policy/load",
    "/studio/release/{id}/{name}",
    "/studio/workspace/download",
}
ROUTES = sorted({page.path for page in PAGES if page.method == "GET"} - NOT_PAGES)
QUESTION = """
steps:
  - id: carrier
    question: How does the parcel travel?
    schema:
      type: object
      required: [by]
      properties: {by: {enum: [air, road]}, boxes: {type: integer}}
"""


def fill(greenroom, hook_url):
    """What can be made before the edge starts."""
    greenroom("demo", ".")
    greenroom.write("flows/route.yaml", QUESTION)
    greenroom("test", "--record")
    greenroom("plugin", "save", "-m", "The sample")
    greenroom("plugin", "install")
    greenroom("policy", "apply", "-f", "draft-policy.yaml")
    greenroom("policy", "refuse", "shippo.track", "--shadow", "--id", "watch-tracking")
    greenroom("team", "add", "billing")
    greenroom("notify", "add", "on-call", hook_url)
    agent = greenroom.folder / "agents/support.yaml"
    agent.write_text(agent.read_text().replace("call: help.search", "call: help.find"))
    greenroom("plugin", "save", "-m", "Search another way")
    agent.write_text(agent.read_text().replace("Pass disputes", "Hand disputes"))
    report_node(greenroom.folder, "node-a", ago=-3600, running=2, failures={"lab": "no torch"})
    report_node(greenroom.folder, "node-b", "gpu", ago=60)


def has_rested(shown):
    if "problems" in shown and "report" in shown:  # a comparison on traffic has no status
        return shown["report"] or shown["problems"]
    return shown.get("entry", shown)["status"] != "running"


def addresses_when_empty():
    return [route for route in ROUTES if "{" not in route]


def addresses_when_full(edge, tokens):
    """Does what fills the remaining pages. A route that it cannot reach is an error."""

    def call(operation, who="chief", **request):
        return edge.call(operation, tokens[who], **request)

    def finished(start, show, field="id", **request):
        named = {field: call(start, **request)["id"]}
        eventually(lambda: has_rested(call(show, **named)))
        return named[field]

    def run(name, given=None):
        return finished("run.start", "run.progress", "job", name=name, input=given)

    ended = run("support", "Where is A-1002?")
    run("route")
    flow = run("make_amends", {"order_ids": ["A-1001", "A-1003"]})
    call("policy.set", four_eyes=True)
    change = call("policy.add", "admin", rule={"match": "stripe.refund", "action": "allow"})
    plan = {"jobs": 4, "model": MODEL}
    parts = {
        "capability": "Refunds",
        "case": "address-change",
        "changes": change["change"],
        "compare": finished("compare.start", "compare.show"),
        "compare-traffic": finished("compare.traffic_start", "compare.traffic_show", plan=plan),
        "debug": "synthetic-0386",
        "erase": "synthetic-0386",
        "keep": "synthetic-0386",
        "function": "stripe.refund",
        "inbox": call("approval.list")["approvals"][0]["id"],
        "user": "keeper",
        "backtest": call("policy.backtest", against="ungated")["id"],
        "remove": "other-refunds",
        "rule": "other-refunds",
        "version": "2",
        "release": finished("release.start", "release.show"),
    }
    with_part = re.compile(r"([\w-]+)/\{[^}]+\}")
    return [
        *(with_part.sub(lambda found: f"{found[1]}/{parts[found[1]]}", one) for one in ROUTES),
        "/studio/jobs?view=paths",
        "/studio/workspace?file=flows/make_amends.yaml",
        f"/studio/bench?job={ended}",
        f"/studio/bench?job={flow}",
        f"/studio/debug/{flow}",
    ]
