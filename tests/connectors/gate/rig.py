"""A plugin in front of the shop's MCP server, and the official client in front of its gate."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from tests.command import EXECUTABLE, Greenroom

SERVER = [sys.executable, str(Path(__file__).with_name("server.py"))]
POLICY = """
rules:
  - {id: never-wipe, match: shop.wipe, action: deny}
  - {id: huge, match: shop.refund, action: deny, when: args.amount > 1000, reason: too much}
  - {id: big, match: shop.refund, action: ask, when: args.amount > 100}
  - {id: trial, match: shop.lookup, action: deny, mode: shadow}
"""


class Plugin(Greenroom):
    def __init__(self, folder, server=None):
        super().__init__(folder)
        functions = {
            "shop.read_page": {"untrusted": True, "level": "confidential"},
            "shop.mail/send": {"class": "egress"},
        }
        sources = {"shop": {"mcp": server or {"command": SERVER}}}
        self.write("tools.yaml", json.dumps({"sources": sources, "functions": functions}))
        self("policy", "apply", "-f", folder / self.write("policy.yaml", POLICY))

    def __call__(self, *words, **options):
        return super().__call__("--plugin", self.folder, *words, **options)

    def reached(self):
        """The calls that the server got since the last look."""
        file = self.folder / "calls.jsonl"
        lines = file.read_text().splitlines() if file.exists() else []
        file.write_text("")
        return [tuple(json.loads(line)) for line in lines]

    def jobs(self, agent):
        return self.json("job", "list", "--agent", agent)["jobs"]

    def pending(self):
        return self.json("approval", "list")["approvals"]

    def stdio(self, *words, env=None, **options):
        words = ["mcp", "--plugin", str(self.folder), *map(str, words)]
        server = StdioServerParameters(command=EXECUTABLE, args=words, env=env)
        return Client(server, cache=None, **options)


@asynccontextmanager
async def over_http(url, token, **options):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), cache=None, **options) as client,
    ):
        yield client


def run(work):
    """A call that never returns fails its test."""
    return asyncio.run(asyncio.wait_for(work, 180))


async def until(look):
    async with asyncio.timeout(60):
        while not (found := look()):
            await asyncio.sleep(0.05)
    return found


async def choose_teal(context, params):
    assert params.message == "Which colour?"
    return types.ElicitResult(action="accept", content={"colour": "teal"})


def as_sent(model):
    """Without what the protocol adds for one connection."""
    sent = model.model_dump(mode="json", by_alias=True, exclude_none=True)
    meta = {k: v for k, v in sent.pop("_meta", {}).items() if "modelcontextprotocol" not in k}
    kept = {key: value for key, value in sent.items() if key != "resultType" and value is not False}
    return kept | ({"_meta": meta} if meta else {})


def said(result):
    return result.is_error, result.content[0].text
