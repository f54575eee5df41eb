"""Valid and invalid requests, made from the edge's own document, get a documented answer.

Only the operations listed here are called: none takes an address, a model, a command or code. The
plugin has no agent and no source, so there is nothing to run either.
"""

import os

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.command import Greenroom
from tests.edge import RunningEdge
from tests.support import chat, jsonl

EXAMPLES = int(os.environ.get("STRESS_ROUNDS", "1")) * 3
OPERATIONS = {
    "agent": "traced",
    "approval": "count list show",
    "audit": "export list verify",
    "backtest": "list remove show",
    "case": "list remove show",
    "catalog": "confirm list show",
    "change": "approve deny list show",
    "compare": "list remove show",
    "coverage": "export history report suggest",
    "job": "cancel import input list mark paths show source step erase",
    "keep": "records",
    "map": "set",
    "node": "list",
    "plugin": "log",
    "policy": "add apply backtest check diff edit export history lint load plan remove set show",
    "release": "list show standing",
    "report": "verify",
    "retention": "set",
    "review": "dismiss queue show",
    "run": "progress steps",
    "team": "add remove",
    "token": "add",
    "user": "add",
}
# What exists, so that a request also gets past "there is no such job".
KNOWN = {"job": "a", "agent": "support", "function": "refund", "since": "7d", "capability": "Pay"}
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    greenroom = Greenroom(tmp_path_factory.mktemp("api") / "plugin")
    here = ("--plugin", greenroom.folder)
    greenroom.write("map.yaml", "capabilities: [{name: Pay, tools: [refund]}]")
    job = chat("get_order", ("refund", {"amount": 5}), id="a", agent="support")
    greenroom("import", "-", *here, input=jsonl(job))
    token = greenroom.json("user", "add", "chief", "--role", "admin", "--content", *here)["token"]
    with RunningEdge(greenroom.folder) as edge, requests.Session() as session:
        session.trust_env = False
        session.headers["Authorization"] = f"Bearer {token}"
        document = edge.send("GET", "/openapi.json", token).json()
        del document["security"]  # or most invalid requests would only lack the token
        yield schemathesis.openapi.from_dict(document), edge, session


@pytest.mark.parametrize("mode", GenerationMode, ids=lambda mode: mode.value)
@pytest.mark.parametrize("noun", OPERATIONS)
def test_no_request_gets_a_server_error_or_an_answer_outside_the_document(served, noun, mode):
    schema, edge, session = served
    for verb in OPERATIONS[noun].split():
        operation = schema[f"/api/v1/{noun}.{verb}"]["POST"]

        @settings(
            max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        )
        @given(operation.as_strategy(mode), st.booleans())
        def is_answered(case, names_what_exists):
            if names_what_exists and mode.is_positive and isinstance(case.body, dict):
                case.body = {key: KNOWN.get(key, value) for key, value in case.body.items()}
            answer = case.call_and_validate(base_url=edge.url, session=session, checks=CHECKS)
            if mode.is_negative and answer.request.body:  # no body is read as {}
                assert answer.status_code == 400, (case.body, answer.text)

        is_answered()
    assert "Traceback" not in edge.log
