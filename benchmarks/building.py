"""A flow's build against Slack's OpenAPI document, beside only parsing that document."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import GREENROOM, Figure, python, run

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


def building(folder: Path) -> Iterator[Figure]:
    if not _DOCUMENT.exists():
        print("build: left out, as it needs the public data in ../shared", file=sys.stderr)
        return
    shutil.copyfile(_DOCUMENT, folder / "slack.json")
    (folder / "flows").mkdir()
    for name, text in {"tools": _TOOLS, "plugin": _LIMITS, "flows/announce": _FLOW}.items():
        (folder / f"{name}.yaml").write_text(text)
    words = ("flow", "build", "--strict", "--plugin", folder)
    took = min(run(*GREENROOM, *words).seconds for _ in range(3))
    floor = min(python(_PARSE, _DOCUMENT).seconds for _ in range(3))
    yield Figure(
        "Build a flow against Slack's 174 operations, with its package, whole process",
        f"{took:.2f} s",
        f"{floor:.2f} s, `json`",
        took / floor,
        "1 s",
        took <= 1,
    )
