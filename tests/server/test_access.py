"""Every route, against every role, no token, and another tenant's token."""

import re
from functools import partial

import pytest

from greenroom.app.table import OPERATIONS
from greenroom.server.studio.routes import PAGES
from tests.edge import RunningEdge
from tests.server.otlp import request, span
from tests.support import chat, jsonl

SECRET = "quince"
EVERYONE = {"viewer", "reader", "operator", "keeper", "admin", "chief"}
CONTENT = {"reader", "keeper", "chief"}
GOVERNANCE = {"reader", "admin", "chief"}
OPERATORS = {"operator", "keeper", "admin", "chief"}
KEEPERS = {"keeper", "chief"}
ADMINS = {"admin", "chief"}
BACKTESTERS = {"reader", "chief"}
JOB = {"job": "j"}
CASE = "send-mail-kept-turn-1"
KEPT_FILE = "evals/cases/send-mail-kept.yaml"
NUMERIC = "args['for'] > 1"  # errors on the secret, and must not quote it
LOAN = {"receipt": {"loan": "none", "secret": "none"}}
LENT = {"label": "draft", "name": "plugin", "files": {}}
SUBJECT = {"plugin": "", "revision": "", "audit_head": None, "jobs_from": None}
SUBJECT["policy"] = {"version": 0, "digest": ""}

# Written out apart from the table of operations, with a request that reaches each one's data.
API = {
    "agent.traced": (KEEPERS, JOB),
    "approval.approve": (OPERATORS, {"id": "none"}),
    "approval.count": (EVERYONE, {"answerable": True}),
    "approval.deny": (OPERATORS, {"id": "none"}),
    "approval.list": (EVERYONE, {}),
    "approval.show": (EVERYONE, {"id": "{approval}"}),
    "audit.export": (GOVERNANCE, {}),
    "audit.list": (GOVERNANCE, {}),
    "audit.verify": (GOVERNANCE, {}),
    "backtest.list": (GOVERNANCE, {}),
    "backtest.remove": (ADMINS, {"id": "none"}),
    "backtest.show": (GOVERNANCE, {"id": "none"}),
    "case.add": (ADMINS, {"id": "added", "input": "Hello"}),
    "case.choices": (EVERYONE, {}),
    "case.edit": (ADMINS, {"id": CASE, "version": "old"}),
    "case.export": (EVERYONE, {}),
    "case.import": (ADMINS, {"files": {"tests.csv": ""}}),
    "case.list": (EVERYONE, {}),
    "case.remove": (ADMINS, {"id": CASE, "version": "old"}),
    "case.show": (EVERYONE, {"id": CASE}),
    "catalog.confirm": (ADMINS, {"functions": {}}),
    "catalog.list": (EVERYONE, {}),
    "catalog.show": (EVERYONE, {"function": "refund"}),
    "change.approve": (ADMINS, {"id": "none"}),
    "change.deny": (ADMINS, {"id": "none"}),
    "change.list": (GOVERNANCE, {}),
    "change.reject": (ADMINS, {"id": "none"}),
    "change.show": (GOVERNANCE, {"id": "none"}),
    "compare.choices": (EVERYONE, {}),
    "compare.list": (EVERYONE, {}),
    "compare.remove": (ADMINS, {"id": "none"}),
    "compare.show": (EVERYONE, {"id": "none"}),
    "compare.start": (OPERATORS, {"agent": "none"}),
    "compare.stop": (OPERATORS, {"id": "none"}),
    "compare.traffic_show": (KEEPERS, {"id": "none"}),
    "compare.traffic_start": (KEEPERS, {"plan": {"jobs": 1}}),
    "compare.traffic_stop": (KEEPERS, {"id": "none"}),
    "coverage.export": (EVERYONE, {}),
    "coverage.history": (EVERYONE, {}),
    "coverage.report": (EVERYONE, {}),
    "coverage.suggest": (EVERYONE, {}),
    "doctor.examine": (EVERYONE, {}),
    "gate.close": (OPERATORS, {"client": "none"}),
    "gate.open": (OPERATORS, {"agent": "sign"}),
    "gate.turn": (OPERATORS, {"client": "none"}),
    "job.agents": (EVERYONE, {}),
    "job.answer": (OPERATORS, {"id": "{approval}", "answer": "yes"}),
    "job.cancel": (OPERATORS, JOB),
    "job.erase": (ADMINS, {"jobs": ["j"], "dry_run": True}),
    "job.import": (OPERATORS | {"sender"}, {}),
    "job.input": (KEEPERS, JOB),
    "job.list": (EVERYONE, {}),
    "job.mark": (OPERATORS, {"job": "bad", "flag": "wrong"}),
    "job.paths": (EVERYONE, {}),
    "job.resume": (OPERATORS, {}),
    "job.show": (EVERYONE, {"job": "bad"}),
    "job.source": (EVERYONE, JOB),
    "job.step": (CONTENT, {**JOB, "step": 1}),
    "loan.end": (OPERATORS, LOAN),
    "loan.exchange": (OPERATORS, LOAN),
    "loan.open": (ADMINS, {"pool": "dev", "version": LENT, "purpose": {"way": {}}}),
    "keep.download": (KEEPERS, JOB),
    "keep.preview": (KEEPERS, JOB),
    "keep.records": (KEEPERS, JOB),
    "keep.save": ({"chief"}, {"job": "kept"}),
    "map.set": (ADMINS, {"capability": "refund", "risk": "high"}),
    "map.show": (EVERYONE, {}),
    "map.starter": (EVERYONE, {}),
    "node.list": (EVERYONE, {}),
    "notify.add": (ADMINS, {"name": "hook", "url": "none"}),
    "notify.deliveries": (ADMINS, {}),
    "notify.list": (ADMINS, {}),
    "notify.remove": (ADMINS, {"name": "none"}),
    "notify.retry": (ADMINS, {}),
    "notify.studio": (ADMINS, {}),
    "notify.test": (ADMINS, {"name": "none"}),
    "plugin.check": (EVERYONE, {}),
    "plugin.save": (ADMINS, {}),  # first, so that the next have a revision to show
    "plugin.diff": (EVERYONE, {"old": "head"}),
    "plugin.install": (ADMINS, {"dry_run": True}),
    "plugin.log": (EVERYONE, {}),
    "plugin.rollback": (ADMINS, {}),
    "plugin.state": (EVERYONE, {}),
    "flow.build": (EVERYONE, {"packages": True}),
    "plugin.explain": (EVERYONE, {"files": True}),
    "plugin.offers": (GOVERNANCE, {}),
    "policy.add": (ADMINS, {"rule": {"match": "refund", "action": "ask", "when": NUMERIC}}),
    "policy.apply": (ADMINS, {"policy": {"text": "rules: []"}, "dry_run": True}),
    "policy.backtest": (BACKTESTERS, {"against": "ungated"}),
    "policy.check": (GOVERNANCE, {"call": {"function": "refund", "args": {}}}),
    "policy.diff": (GOVERNANCE, {"old": {"version": 0}, "new": {}}),
    "policy.draft": (ADMINS, {"sentence": "never refund"}),
    "flow.author": (ADMINS, {"name": "x", "brief": "Get an order"}),
    "policy.edit": (ADMINS, {"id": "none"}),
    "policy.export": (GOVERNANCE, {}),
    "policy.history": (GOVERNANCE, {}),
    "policy.lint": (GOVERNANCE, {}),
    "policy.load": (GOVERNANCE, {}),
    "policy.model": (GOVERNANCE, {}),
    "policy.plan": (ADMINS, {"sentence": "no", "rule": {"match": "refund", "action": "deny"}}),
    "policy.remove": (ADMINS, {"ids": ["none"]}),
    "policy.set": (ADMINS, {"taint_default": False}),
    "policy.shadow_report": (GOVERNANCE, {}),
    "policy.set_model": (ADMINS, {"model": None}),
    "policy.show": (GOVERNANCE, {}),
    "release.list": (GOVERNANCE, {}),
    "release.show": (GOVERNANCE, {"id": "none"}),
    "release.standing": (GOVERNANCE, {"run_id": "none", "sha256": "none", "subject": SUBJECT}),
    "release.start": (ADMINS, {"revision": "none"}),
    "report.verify": (EVERYONE, {"files": {"release.json": ""}}),
    "retention.apply": (ADMINS, {}),
    "retention.set": (ADMINS, {"days": None}),
    "retention.show": (EVERYONE, {}),
    "review.dismiss": (OPERATORS, {**JOB, "dismissed": False}),
    "review.queue": (EVERYONE, {}),
    "review.show": (EVERYONE, {"job": "bad"}),
    "run.list": (EVERYONE, {}),
    "run.progress": (EVERYONE, {"job": "{run}", "request": True}),
    "run.recordings": (ADMINS, {"name": "sign"}),
    "run.start": (OPERATORS, {"name": "sign"}),
    "run.steps": (CONTENT, {"job": "{run}"}),
    "team.add": (ADMINS, {"name": "t"}),
    "team.list": (ADMINS, {}),
    "team.remove": (ADMINS, {"name": "none"}),
    "token.add": (ADMINS, {"traces_only": True}),
    "token.list": (ADMINS, {}),
    "token.revoke": (ADMINS, {"id": "none"}),
    "user.add": (ADMINS, {"name": "new"}),
    "user.list": (ADMINS, {}),
    "user.me": (EVERYONE, {}),
    "user.remove": (ADMINS, {"name": "none"}),
    "user.set": (ADMINS, {"name": "none"}),
    "workspace.check": (EVERYONE, {"file": KEPT_FILE}),
    "workspace.coverage": (EVERYONE, {}),
    "workspace.list": (EVERYONE, {}),
    "workspace.read": (EVERYONE, {"file": KEPT_FILE}),
    "workspace.remove": (ADMINS, {"file": KEPT_FILE, "version": "old"}),
    "workspace.rename": (ADMINS, {"file": KEPT_FILE, "version": "old", "to": "flows/a.yaml"}),
    "workspace.write": (ADMINS, {"file": KEPT_FILE, "version": "old", "text": ""}),
}
STUDIO = {
    "GET /studio": EVERYONE,
    "GET /studio/audit": GOVERNANCE,
    "GET /studio/audit/download": GOVERNANCE,
    "GET /studio/audit/verify": GOVERNANCE,
    "GET /studio/bench": EVERYONE,
    "GET /studio/bench/progress/{run}": EVERYONE,
    "GET /studio/capability/{name:path}": EVERYONE,
    "GET /studio/case/{id:path}": EVERYONE,
    "GET /studio/cases": EVERYONE,
    "GET /studio/cases/export.csv": EVERYONE,
    "GET /studio/cases/import": ADMINS,
    "GET /studio/cases/new": ADMINS,
    "GET /studio/catalog": EVERYONE,
    "GET /studio/changes": GOVERNANCE,
    "GET /studio/changes/{change}": GOVERNANCE,
    "GET /studio/compare": EVERYONE,
    "GET /studio/compare/{id}": EVERYONE,
    "GET /studio/compare-traffic": KEEPERS,
    "GET /studio/compare-traffic/{id}": KEEPERS,
    "GET /studio/coverage": EVERYONE,
    "GET /studio/debug/{job:path}": EVERYONE,
    "GET /studio/doctor": EVERYONE,
    "GET /studio/nodes": EVERYONE,
    "GET /studio/erase/{job:path}": ADMINS,
    "GET /studio/function/{name:path}": EVERYONE,
    "GET /studio/inbox": EVERYONE,
    "GET /studio/inbox/{approval}": EVERYONE,
    "GET /studio/jobs": EVERYONE,
    "GET /studio/keep/{job:path}": KEEPERS,
    "GET /studio/look/{job:path}": CONTENT,
    "GET /studio/map": EVERYONE,
    "GET /studio/notifications": ADMINS,
    "GET /studio/people": ADMINS,
    "GET /studio/people/retention": ADMINS,
    "GET /studio/people/teams": ADMINS,
    "GET /studio/people/tokens": ADMINS,
    "GET /studio/people/user/{name:path}": ADMINS,
    "GET /studio/policy": GOVERNANCE,
    "GET /studio/policy/backtest/{report}": GOVERNANCE,
    "GET /studio/policy/backtests": GOVERNANCE,
    "GET /studio/policy/draft": ADMINS,
    "GET /studio/workspace/author": ADMINS,
    "GET /studio/policy/history": GOVERNANCE,
    "GET /studio/policy/load": GOVERNANCE,
    "GET /studio/policy/new": ADMINS,
    "GET /studio/policy/remove/{rule}": ADMINS,
    "GET /studio/policy/rule/{rule}": ADMINS,
    "GET /studio/policy/settings": GOVERNANCE,
    "GET /studio/policy/version/{version}": GOVERNANCE,
    "GET /studio/queue": EVERYONE,
    "GET /studio/release": GOVERNANCE,
    "GET /studio/release/{id}": GOVERNANCE,
    "GET /studio/release/{id}/{name}": GOVERNANCE,
    "GET /studio/verify": EVERYONE,
    "GET /studio/workspace": EVERYONE,
    "GET /studio/workspace/diff": EVERYONE,
    "GET /studio/workspace/download": EVERYONE,
    "GET /studio/workspace/install": ADMINS,
    "GET /studio/workspace/revisions": EVERYONE,
    "POST /studio/bench": OPERATORS,
    "POST /studio/cancel/{job:path}": OPERATORS,
    "POST /studio/capability/{name:path}": ADMINS,
    "POST /studio/case/{id:path}": ADMINS,
    "POST /studio/cases/import": ADMINS,
    "POST /studio/cases/new": ADMINS,
    "POST /studio/catalog": ADMINS,
    "POST /studio/changes/{change}": ADMINS,
    "POST /studio/changes/{change}/backtest": BACKTESTERS,
    "POST /studio/function/{name:path}": ADMINS,
    "POST /studio/inbox/{approval}": OPERATORS,
    "POST /studio/inbox/{approval}/rule": {"chief"},
    "POST /studio/keep/{job:path}": KEEPERS,
    "POST /studio/mark/{job:path}": OPERATORS,
    "POST /studio/notifications": ADMINS,
    "POST /studio/notifications/remove": ADMINS,
    "POST /studio/notifications/retry": ADMINS,
    "POST /studio/notifications/studio": ADMINS,
    "POST /studio/notifications/test": ADMINS,
    "POST /studio/people": ADMINS,
    "POST /studio/people/remove-team": ADMINS,
    "POST /studio/people/remove-user": ADMINS,
    "POST /studio/people/retention": ADMINS,
    "POST /studio/people/revoke": ADMINS,
    "POST /studio/people/subject": ADMINS,
    "POST /studio/people/teams": ADMINS,
    "POST /studio/people/tokens": ADMINS,
    "POST /studio/people/user/{name:path}": ADMINS,
    "POST /studio/policy": ADMINS,
    "POST /studio/policy/backtest/{report}": ADMINS,
    "POST /studio/policy/backtests": BACKTESTERS,
    "POST /studio/policy/draft": ADMINS,
    "POST /studio/workspace/author": ADMINS,
    "POST /studio/policy/draft/model": ADMINS,
    "POST /studio/policy/new": ADMINS,
    "POST /studio/policy/remove/{rule}": ADMINS,
    "POST /studio/policy/rule/{rule}": ADMINS,
    "POST /studio/policy/settings": ADMINS,
    "POST /studio/rerun/{job:path}": KEEPERS,
    "POST /studio/compare": OPERATORS,
    "POST /studio/compare/{id}/remove": ADMINS,
    "POST /studio/compare/{id}/stop": OPERATORS,
    "POST /studio/compare-traffic": KEEPERS,
    "POST /studio/compare-traffic/{id}/stop": KEEPERS,
    "POST /studio/queue": OPERATORS,
    "POST /studio/erase/{job:path}": ADMINS,
    "POST /studio/release": ADMINS,
    "POST /studio/verify": EVERYONE,
    "POST /studio/workspace": ADMINS,
    "POST /studio/workspace/check": ADMINS,
    "POST /studio/workspace/diff": ADMINS,
    "POST /studio/workspace/file": ADMINS,
    "POST /studio/workspace/install": ADMINS,
    "POST /studio/workspace/rollback": ADMINS,
    "POST /studio/workspace/rule": ADMINS,
}
PARTS = {"job": "j", "name": "refund", "id": CASE, "rule": "rule-for", "version": "1"}
QUERIES = ("", "?show=job&job=bad&view=paths&search=a", "?show=each&step=1&whole=true")


@pytest.fixture
def people(greenroom, tokens):
    said = f"{SECRET} " * 3
    greenroom.load(
        chat(("refund", {"for": SECRET, "amount": 5}, said), request=said, answer=said, id="j"),
        chat(("refund", {}, f"Error: {said}"), request=said, id="bad", error=said, subject=SECRET),
        chat(("send_mail", {"to": SECRET}, said), request=said, answer=said, id="kept"),
    )
    greenroom("keep", "kept", "--yes")
    stranger = ("user", "add", "stranger", "--role", "admin", "--content", "--tenant", "other")
    revoked = greenroom.json("token", "add", "chief")
    greenroom("token", "revoke", revoked["id"])
    return {
        **tokens,
        "stranger": greenroom.json(*stranger)["token"],
        "scraper": greenroom.json("token", "add", "--metrics-only")["token"],
        "no one": None,
        "revoked": revoked["token"],
        "forged": tokens["chief"].replace("_default_", "_other_"),
        "invented": tokens["chief"].replace("_default_", "_invented_"),
    }


@pytest.fixture
def waiting(greenroom, people):
    """The ids of a job that waits for a person, and of what it waits for."""
    step = "{id: sign, approval: 'For ${input}?', details: '${input}'}"
    greenroom.write("flows/sign.yaml", f"steps: [{step}]")
    job = greenroom.json("run", "sign", SECRET, "--no-wait")
    return {"run": job["id"], "approval": job["approvals"][0]["id"]}


def check(route, allowed, people, send):
    for name, token in people.items():
        response = send(token)
        if name in ("no one", "revoked", "forged", "invented"):
            assert response.status_code == 401, (route, name)
        elif name in allowed or name == "stranger":
            assert response.status_code in (200, 303, 400, 404, 409), (route, name, response.text)
        else:
            assert response.status_code == 403, (route, name)
        if name not in CONTENT:
            assert SECRET not in response.text + str(response.headers), (route, name)
        if name == "stranger":
            assert not re.search(r"send.mail(?!-kept)|\bkeeper\b", response.text), (route, name)


def test_each_operation_and_page_has_its_row():
    assert sorted(API) == sorted(OPERATIONS)
    assert sorted(STUDIO) == sorted(f"{page.method} {page.path}" for page in PAGES)


@pytest.mark.slow
def test_every_operation(greenroom, people, waiting, edge):
    routes = {f"/api/v1/{name}": row for name, row in API.items()}
    routes |= dict.fromkeys(("/v1/traces", "/v1/logs"), (OPERATORS | {"sender"}, {}))
    for route, (allowed, body) in routes.items():
        ids = {f"{{{name}}}": value for name, value in waiting.items()}
        filled = {key: ids.get(str(value), value) for key, value in body.items()}
        check(route, allowed, people, partial(edge.send, "POST", route, json=filled))
    check("openapi", EVERYONE, people, lambda token: edge.send("GET", "/openapi.json", token))
    check("metrics", EVERYONE | {"scraper"}, people, partial(edge.send, "GET", "/metrics"))
    described = edge.send("GET", "/openapi.json", people["viewer"]).json()["paths"]
    assert sorted(described) == sorted([*routes, "/healthz", "/readyz", "/metrics"])
    assert SECRET in str(edge.call("job.show", people["reader"], job="j"))
    assert SECRET in str(edge.call("approval.show", people["reader"], id=waiting["approval"]))
    assert SECRET not in str(edge.call("audit.export", people["chief"]))
    assert greenroom.json("tenant", "list")["tenants"] == ["default", "other"]


@pytest.mark.slow
def test_every_page(people, waiting, edge):
    rule = {"match": "refund", "action": "ask", "when": NUMERIC}
    edge.call("policy.add", people["chief"], id=PARTS["rule"], rule=rule)
    parts = {
        **PARTS,
        **waiting,
        "change": "none",
        "report": edge.call("policy.backtest", people["chief"], against="ungated")["id"],
    }
    for route, allowed in STUDIO.items():
        method, path = route.split()
        address = re.sub(r"\{(\w+)[^}]*\}", lambda part: parts[part[1]], path)
        for query in QUERIES if method == "GET" else ("",):
            check(route, allowed, people, partial(edge.send, method, address + query))


def test_searching_text_needs_content(people, edge):
    edge.call("job.list", people["admin"], 403, text=SECRET)
    assert edge.call("job.list", people["reader"], text=SECRET)["total"] == 3
    assert SECRET not in str(edge.call("audit.list", people["chief"]))


def test_a_tenant_sees_only_its_own_traces_and_cases(people, edge):
    edge.send("POST", "/v1/traces", people["stranger"], json=request(span(1, 2, "theirs")))
    theirs = edge.call("coverage.report", people["stranger"])
    assert ([row["name"] for row in theirs["functions"]], theirs["cases"]) == (["theirs"], 0)
    edge.call("keep.save", people["stranger"], job=f"{1:032x}")
    assert edge.call("coverage.report", people["stranger"])["score"] == 1
    ours = edge.call("coverage.report", people["viewer"])
    assert (ours["jobs"], ours["cases"]) == (3, 1)


def test_a_data_subjects_job_is_kept_only_by_an_admin_into_the_workspace(people, edge):
    for operation in ("keep.preview", "keep.download", "keep.records"):
        edge.call(operation, people["keeper"], 403, job="bad")
    for operation in ("keep.download", "keep.records"):
        edge.call(operation, people["chief"], 403, job="bad")
    assert edge.call("keep.preview", people["chief"], job="bad")["may_download"] is False
    assert edge.call("keep.save", people["chief"], job="bad")["written"]


def test_an_admin_without_content_cannot_get_it(people, edge):
    admin = people["admin"]
    edge.call("user.add", admin, 403, name="puppet", content=True)
    edge.call("user.set", admin, 403, name="admin", content=True)
    edge.call("token.add", admin, 403, user="reader")
    edge.call("token.add", people["chief"], 403, user="owner")
    edge.call("user.add", admin, 400, name="Owner")


def test_another_sites_name_or_page_is_refused(greenroom, tokens):
    with RunningEdge(greenroom.folder, "--allow-host", "edge.example") as edge:

        def status(**headers):
            return edge.send("POST", "/api/v1/user.me", tokens["viewer"], headers).status_code

        assert [status(Host=h) for h in ("other.example", "edge.example", "[::1]:1")] == [
            400,
            200,
            200,
        ]
        origins = ("http://other.example", "null", "http://127.0.0.1:1", edge.url)
        assert [status(Origin=origin) for origin in origins] == [403, 403, 403, 200]
        health = edge.send("GET", "/healthz", None, {"Host": "other.example"})
        assert health.json() == {"status": "ok"}
        assert "default-src 'none'" in edge.http.get("/signin").headers["content-security-policy"]


def test_a_sign_in_link_works_once_and_is_printed_until_it_has(greenroom, edge):
    assert edge.http.get("/studio/x").status_code == 401
    code = edge.link.partition("code=")[2]
    edge.call("user.me", code, 401)
    assert "HttpOnly" in edge.http.get(edge.link).headers["set-cookie"]
    assert "owner" in edge.http.get("/studio/x").text
    assert edge.http.post("/api/v1/user.me").status_code == 401  # the API takes no cookie
    cookies = dict(edge.http.cookies)
    edge.http.post("/signout")
    edge.http.cookies.update(cookies)
    assert [edge.http.get(address).status_code for address in ("/studio/x", edge.link)] == [
        401,
        401,
    ]
    with RunningEdge(greenroom.folder) as again:
        assert again.link is None
        link = greenroom.json("user", "link", "--edge", again.url)["link"]
        assert again.http.get(link).status_code == 303


def test_a_session_ends_with_its_token_and_never_leads_elsewhere(greenroom, tokens, edge):
    def sign_in(token, then=""):
        return edge.http.post("/signin", data={"token": token, "then": then})

    assert [sign_in(token).status_code for token in ("x", tokens["sender"])] == [401, 401]
    added = greenroom.json("token", "add", "viewer")
    assert sign_in(added["token"], "//other.example").headers["location"] == "/studio"
    assert sign_in(added["token"], "/studio/jobs?a=1").headers["location"] == "/studio/jobs?a=1"
    assert edge.http.get("/studio/x").status_code == 404
    greenroom("token", "revoke", added["id"])
    assert edge.http.get("/studio/x").status_code == 401


def test_content_does_not_leak_by_a_side_door(greenroom, people, edge):
    admin = people["admin"]
    puppet = edge.call("user.add", admin, name="puppet")["token"]
    for name in ("puppet", "viewer"):
        edge.call("user.set", people["chief"], name=name, content=True)
    edge.call("user.me", puppet, 401)
    assert edge.call("user.me", people["viewer"])["user"]["content"]

    greenroom.load(chat(("split", {"card": 4111111111111111, "amount": 3})))
    edge.call("map.set", admin, 403, capability="split", money="card")
    edge.call("map.set", admin, capability="split", money="amount")

    file = greenroom.folder / "evals/cases/send-mail-kept.yaml"
    file.write_text(file.read_text().replace("input:", "turns:"))
    assert SECRET in str(edge.call("case.list", people["chief"], 400))
    assert SECRET not in str(edge.call("case.list", admin, 400))


def test_a_token_for_traces_cannot_rewrite_a_job(people, edge):
    (record,) = edge.call("keep.records", people["chief"], job="j")["records"]
    edge.call("job.import", people["sender"], 403, jobs=[{"record": record}])
    assert edge.call("job.import", people["operator"], jobs=[{"record": record}])["duplicates"] == 1


def test_a_tenants_given_folder_is_its_plugin_for_commands_too(greenroom):
    greenroom.write("billing/README.md", "")
    greenroom("tenant", "add", "billing", "--folder", "billing")
    greenroom("import", greenroom.write("t.jsonl", jsonl(chat("pay"))), "--tenant", "billing")
    (gap,) = greenroom.json("coverage", "--tenant", "billing")["untested_paths"]
    greenroom.run_printed(gap["command"], "--yes")
    assert greenroom.score("--tenant", "billing") == 1
    assert not (greenroom.folder / "evals").exists()
