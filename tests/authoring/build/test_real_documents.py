"""Flows against three public OpenAPI documents, each with mistakes planted one at a time."""

import pytest

from tests.authoring.build.plugins import report_of

PETS = """
input:
  required: [pet]
  properties: {pet: {type: integer}, count: {type: integer}}
output: {properties: {order: {type: integer}, names: {type: array, items: {type: string}}}}
steps:
  - id: pet
    tool: api.getPetById
    with:
      petId: ${input.pet}
  - id: others
    tool: api.findPetsByStatus
    with: {status: available}
  - id: order
    if: steps.pet.status == 'available'
    tool: api.placeOrder
    with:
      petId: ${steps.pet.id}
      quantity: ${input.count}
      status: placed
  - id: renamed
    tool: api.updatePet
    with:
      name: Sold ${steps.pet.category.name}
      photoUrls: ${steps.pet.photoUrls}
      tags: [{name: sold}]
result:
  order: ${steps.order.id}
  names: ${steps.others.map(other, other.name)}
"""
PAYPAL = """
input: {properties: {capture: {type: string}}}
steps:
  - id: capture
    tool: api.captures.get
    with:
      capture_id: ${input.capture}
  - id: refund
    if: steps.capture.status == 'COMPLETED' && double(steps.capture.amount.value) < 100.0
    tool: api.captures.refund
    with:
      capture_id: ${steps.capture.id}
      amount:
        currency_code: EUR
        value: ${steps.capture.seller_receivable_breakdown.net_amount.value}
      note_to_payer: Sorry
result: ${steps.refund.links.map(link, link.href)}
"""
SLACK = """
steps:
  - id: pages
    loop: {cursor: "", channels: []}
    max_rounds: 20
    steps:
      - id: page
        tool: api.conversations_list
        with:
          cursor: ${cursor}
          limit: 200
    next:
      cursor: ${steps.page.response_metadata.next_cursor}
      channels: ${channels + steps.page.channels}
    until: cursor == ''
  - id: each
    for_each: ${steps.pages.channels}
    steps:
      - id: posted
        tool: api.chat_postMessage
        with:
          channel: ${item.id}
          text: Hello, ${item.name}
    result: ${steps.posted.message.ts}
"""
FLOWS = {
    "petstore.yaml": (PETS, "petstore_auth: PETS_TOKEN"),
    "paypal-payments-v2.json": (PAYPAL, "Oauth2: PAYPAL_TOKEN"),
    "slack-web.swagger2.json": (SLACK, "slackAuth: SLACK_TOKEN, token: SLACK_TOKEN"),
}
PLANTED = {
    "petstore.yaml": [
        ("getPetById", "getPetByID", "operation:unknown", "'api.getPetById'"),
        ("petId: ${input", "pet_id: ${input", "request:unknown-field", "'petId'"),
        ("${input.pet}", "pet ${input.pet}", "request:wrong-type", "int()"),
        ("status: placed", "status: plased", "request:wrong-value", "'placed'"),
        ("{name: sold}", "{nam: sold}", "request:unknown-field", "'name'"),
        ("category.name", "categry.name", "expression:unknown-field", "'category'"),
        ("input.count", "input.cuont", "expression:unknown-field", "'count'"),
        ("== 'available'", "== 'availble'", "expression:wrong-type", "'available'"),
        ("other.name)", "other.id)", "output:mismatch", "string()"),
    ],
    "paypal-payments-v2.json": [
        ("amount:\n        currency_code: EUR", "amount:", "request:missing-field", "add it"),
        ("code: EUR", "code: EURO", "request:wrong-value", "at most 3 characters"),
        ("note_to_payer", "note_to_buyer", "request:unknown-field", "'note_to_payer'"),
        ("net_amount.value", "net_amont.value", "expression:unknown-field", "'net_amount'"),
        (
            "double(steps.capture.amount.value)",
            "steps.capture.amount.value",
            "expression:wrong-type",
            "order",
        ),
        ("link.href", "link.url", "expression:unknown-field", "href"),
    ],
    "slack-web.swagger2.json": [
        ("chat_postMessage", "chat.postMessage", "operation:unknown", "'api.chat_postMessage'"),
        ("limit: 200", "limit: many", "request:wrong-type", "whole number"),
        ("next_cursor", "nextCursor", "expression:unknown-field", "'next_cursor'"),
        ("item.name", "item.nmae", "expression:unknown-field", "'name'"),
        ("channel: $", "chanel: $", "request:unknown-field", "'channel'"),
        ("message.ts", "mesage.ts", "expression:unknown-field", "'message'"),
    ],
}


def files_for(shared, document, credentials):
    source = f"{{openapi: openapi/{document}, credentials: {{{credentials}}}}}"
    text = (shared / "data/openapi" / document).read_text("utf-8")
    return {"tools.yaml": f"sources: {{api: {source}}}", f"openapi/{document}": text}


@pytest.mark.parametrize("document", FLOWS)
def test_a_flow_builds_and_each_planted_mistake_is_found_on_its_line(shared, document):
    flow, credentials = FLOWS[document]
    files = files_for(shared, document, credentials)
    report = report_of(flow, files)
    assert {check.outcome for check in report.checks} == {"passed"}, report
    for right, wrong, code, words in PLANTED[document]:
        assert flow.count(right) == 1
        (found,) = report_of(flow.replace(right, wrong), files).failures
        assert (found.code, found.place.line) == (code, flow.count("\n", 0, flow.index(right)))
        assert words in str(found)
    unbound = report_of(flow, files_for(shared, document, ""))
    assert unbound.failure_codes == ["credential:unbound"]
