"""From a folder that holds only an OpenAPI document, as FastAPI writes it, to a first flow."""

import json

import pytest
import yaml
from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from tests.authoring.corpus.fixtures import EXAMPLES

BRIEF = "Get the invoice with the given invoice id. Issue a credit note of amount 5 after approval."


@pytest.fixture
def document(greenroom):
    app = FastAPI(dependencies=[Depends(HTTPBearer())])

    @app.get("/invoices/{invoice_id}")
    def get_invoice(invoice_id: str): ...

    @app.post("/credit-notes")
    def create_credit_note(amount: float):
        """Issue a credit note."""

    greenroom.write("openapi/Billing API.openapi.json", json.dumps(app.openapi()))


def read(greenroom, file):
    return yaml.safe_load((greenroom.folder / file).read_text())


def test_init_makes_a_source_of_each_document_with_what_it_must_bind(greenroom, document):
    greenroom.write("openapi/parts.yaml", "Money: {type: number}")
    done = greenroom("init")
    assert "set BILLING_API_URL and BILLING_API_TOKEN" in done.stdout
    assert "left out: openapi/parts.yaml" in done.stderr
    assert read(greenroom, "tools.yaml")["sources"] == {
        "billing_api": {
            "openapi": "openapi/Billing API.openapi.json",
            "url": "BILLING_API_URL",
            "credentials": {"HTTPBearer": "BILLING_API_TOKEN"},
        }
    }
    assert "no jobs" in greenroom("init", code=2).stderr


def test_init_writes_nothing_when_no_document_loads(greenroom):
    assert "put an OpenAPI document in openapi/" in greenroom("init", code=2).stderr
    greenroom.write("openapi/api.yaml", "paths: {}")
    assert "this is not an OpenAPI document" in greenroom("init", code=2).stderr
    assert not (greenroom.folder / "tools.yaml").exists()


def test_a_brief_with_no_source_says_how_to_add_one_and_then_builds(greenroom, document):
    words = ("flow", "author", "--name", "credit", "--no-llm", BRIEF)
    assert "run `greenroom init`" in greenroom(*words, code=1).stderr
    greenroom("init")
    greenroom(*words, "--restart")
    get, review, credit = read(greenroom, "flows/credit.yaml")["steps"]
    assert (get["id"], credit["id"]) == ("get_invoice", "create_credit_note")
    assert (review["details"], credit["with"]) == ("${input}", {"amount": 5})


def test_the_start_of_a_long_name_is_offered_whole(greenroom, document):
    greenroom("init")
    greenroom("flow", "author", "--name", "x", "--no-llm", "Delete the parcel", code=1)
    said = greenroom("flow", "author", "--answer", "steps.delete_parcel.tool=get_invoice", code=2)
    assert "did you mean 'billing_api.get_invoice_invoices__invoice_id__get'?" in said.stderr


def test_an_example_seeds_a_folder_that_is_not_there_yet(greenroom):
    greenroom("flow", "author", "--from-example", EXAMPLES / "branch", "--plugin", "new/plugin")
    built = greenroom.json("flow", "build", "--plugin", "new/plugin")
    assert (built["passed"], [one["flow"] for one in built["flows"]]) == (True, ["branch"])
