"""A small file of each format, and a way to read one."""

import io
import json
from fnmatch import fnmatch

import openpyxl

from greenroom.core.limits import Limits
from greenroom.evals.foreign.cases import bounded, convert
from greenroom.evals.foreign.own import as_data
from greenroom.evals.foreign.read import read_tests
from greenroom.evals.foreign.source import Source

PROMPTFOO = """\
prompts: ["Customer: {{query}}"]
providers: [echo]
assertionTemplates:
  careful: {type: "not-trajectory:tool-used", value: delete_user}
defaultTest:
  assert:
    - $ref: "#/assertionTemplates/careful"
tests:
  - description: Refund
    vars: {query: Refund the café order, order: A-1}
    assert:
      - type: trajectory:tool-args-match
        value: {name: refund, args: {order: "{{ order }}"}}
      - type: assert-set
        assert:
          - {type: contains-all, value: [refunded, 42]}
          - {type: llm-rubric, value: Is polite}
          - {type: similar, value: Sorry}
  - vars: {query: [Hi, Hello]}
    options: {disableDefaultAsserts: true}
"""
ADK = {
    "eval_set_id": "shop",
    "eval_cases": [
        {
            "eval_id": "refund",
            "conversation": [
                {
                    "user_content": {"parts": [{"text": "Where is A-1?"}]},
                    "final_response": {"parts": [{"text": "At the café."}]},
                    "intermediate_data": {
                        "tool_uses": [{"name": "lookup", "args": {"orderId": "A-1"}}],
                        "tool_responses": [{"name": "lookup", "response": {"at": "café"}}],
                    },
                },
                {
                    "userContent": {"parts": [{"text": "Refund it"}]},
                    "intermediateData": {
                        "invocationEvents": [
                            {"content": {"parts": [{"functionCall": {"name": "refund"}}]}},
                            {"content": {"parts": [{"functionCall": {"name": "send_mail"}}]}},
                        ]
                    },
                },
            ],
        }
    ],
}
TAU = [
    {
        "instruction": "Cancel A-1",
        "actions": [
            {"name": "cancel", "kwargs": {"id": "A-1"}},
            {"name": "respond", "kwargs": {"content": "Done"}},
        ],
        "outputs": ["42"],
    }
]
TAU2 = [
    {
        "id": "7",
        "description": {"purpose": "Roaming"},
        "user_scenario": {"instructions": {"reason_for_call": "No data", "known_info": "Line 1"}},
        "initial_state": {"message_history": [{"role": "user", "content": "Hi"}]},
        "evaluation_criteria": {
            "actions": [
                {"name": "reboot", "requestor": "user", "arguments": {}},
                {"name": "enable", "arguments": {"line": 1, "why": "x"}, "compare_args": ["line"]},
            ],
            "communicate_info": ["enabled"],
            "nl_assertions": ["Is polite"],
            "reward_basis": ["ACTION"],
        },
    }
]
PYDANTIC = """\
cases:
  - name: refund
    inputs: {question: Refund A-1}
    expected_output: Done
    evaluators:
      - ToolCorrectness: [lookup, refund, lookup]
      - ArgumentCorrectness: {tool_name: refund, expected_arguments: {id: A-1}}
      - HasMatchingSpan: {query: {has_attributes: {gen_ai.tool.name: notify}}}
      - HasMatchingSpan: {query: {name_contains: database}}
evaluators:
  - Contains: refunded
  - LLMJudge: Is polite
"""
CSV = """\
id,input,expected_tools,forbidden_tools,contains
refund,"Refund the café order, please",lookup -> refund,delete_user,refunded
status,Where is A-1?,"lookup(id=""A-1"")",,
hello,Hello,none,,
"""


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, indent=1)).encode()


def converted(content, file="t.yaml", beside=None, columns=None, limits=None):
    def find(pattern, _):
        return [(n, as_bytes(c)) for n, c in (beside or {}).items() if fnmatch(n, pattern)]

    limits = limits or Limits()
    _, items = read_tests(Source(file, as_bytes(content), limits, find, columns or {}))
    return convert(bounded(items, limits), "t", None, {})


def cases_of(result):
    assert result.skipped == []
    return [as_data(case) for case in result.cases]


def differences(result):
    return [(one.assertion.split(": ")[0], one.outcome) for one in result.not_carried]
