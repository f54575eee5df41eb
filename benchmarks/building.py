"""A flow's build against Slack's OpenAPI document, beside only parsing that document."""

import json
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.measuring import (
    GREENROOM,
    SECONDS,
    Figure,
    Size,
    best,
    python,
    write_files,
)

_DOCUMENT = Path(__file__).resolve().parents[2] / "shared/data/openapi/slack-web.swagger2.json"
_PARSE = "import json, sys\njson.load(open(sys.argv[1], 'rb'))"
_TOOLS = """
sources:
  slack: {openapi: slack.json, credentials: {slackAuth: SLACK_TOKEN, token: SLACK_TOKEN}}
"""
_LIMITS = "limits: {deny_steps: [command], hosts: [slack.com], writes_need_approval: true}"
_FLOW = """
input: {type: object, properties: {text: {type: string}}}
steps:
  - id: pages
    loop: {cursor: "", channels: []}
    max_rounds: 20
    steps:
      - {id: page, tool: slack.conversations_list, with: {cursor: "${cursor}"}}
    next:
      cursor: ${steps.page.response_metadata.next_cursor}
      channels: ${channels + steps.page.channels}
    until: cursor == ''
  - id: review
    approval: Post to ${size(steps.pages.channels)} channels?
  - id: each
    for_each: ${steps.pages.channels}
    steps:
      - id: posted
        tool: slack.chat_postMessage
        with: {channel: "${item.id}", text: "${input.text}"}
    result: ${steps.posted.message.ts}
"""


def _widened(times: int) -> str:
    """With each operation so many times, under other names."""
    document = json.loads(_DOCUMENT.read_bytes())
    for copy, (path, methods) in product(range(1, times), list(document["paths"].items())):
        document["paths"][f"/v{copy}{path}"] = {
            method: operation | {"operationId": f"v{copy}_{operation['operationId']}"}
            for method, operation in methods.items()
        }
    return json.dumps(document)


def building(folder: Path, size: Size) -> Iterator[Figure]:
    if not _DOCUMENT.exists():
        print("build: left out, as it needs the public data in ../shared", file=sys.stderr)
        return
    files = {"tools.yaml": _TOOLS, "plugin.yaml": _LIMITS, "flows/announce.yaml": _FLOW}
    write_files(folder, files | {"slack.json": _widened(size.times)})
    took = best(size.repeats + 2, *GREENROOM, "flow", "build", "--strict", "--plugin", folder)
    floor = best(3, *python(_PARSE, folder / "slack.json")).seconds
    work = f"Build a flow against Slack's {174 * size.times:,} operations"
    yield Figure(work, "`json`", SECONDS, took.seconds, floor, "1 s", took.seconds <= size.times)
