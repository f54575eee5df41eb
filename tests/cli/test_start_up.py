"""A command loads no slow library that it can do without."""

import pkgutil
import re
import subprocess
import sys
from importlib import import_module

import pytest
import typer

from greenroom.cli import policy
from greenroom.cli.main import load_command

pytestmark = pytest.mark.slow

SLOW = {
    *("alembic", "fastapi", "httpx2", "jinja2", "jsonschema", "mcp", "mmdr", "openpyxl"),
    *("psycopg", "pydantic_ai", "rich", "sqlalchemy", "temporalio"),
}
AGENT = """
model: scripted
tools: [shop.*]
script:
  - turns: [{call: shop.lookup, with: {order: A-1}}, {say: Found it.}]
"""
FILES = {
    "shop.py": "def lookup(order: str) -> str:\n    return order\n",
    "tools.yaml": "sources: {shop: {python: shop.py}}",
    "agents/support.yaml": AGENT,
    "flows/greet.yaml": "{input: {type: object}, steps: [{id: said, value: hello}]}",
    "evals/cases/a.yaml": "- {id: a, agent: support, input: Hi, checks: [calls: shop.lookup]}",
    "draft.yaml": "rules: [{match: shop.*, action: ask}]",
}


def slow_libraries_of(*words):
    command = [sys.executable, "-v", "-m", "greenroom", *words, "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return SLOW & set(re.findall(r"^import '(\w+)'", done.stderr, re.MULTILINE))


@pytest.fixture
def plugin(greenroom):
    for name, text in FILES.items():
        greenroom.write(name, text)
    return greenroom


def test_a_build_loads_only_what_draws(plugin):
    assert slow_libraries_of("flow", "build") == {"mmdr"}


def test_a_replay_loads_none(plugin):
    plugin("test", "--record")
    assert slow_libraries_of("test") == set()


def test_a_lint_loads_the_database_only_once_there_is_a_store(plugin):
    assert slow_libraries_of("policy", "lint", "--policy", "draft.yaml") == set()
    plugin("policy", "apply", "--file", "draft.yaml")
    assert slow_libraries_of("policy", "lint") == {"sqlalchemy"}


def test_the_table_of_policy_names_every_command_of_its_modules():
    found = pkgutil.iter_modules(policy.__path__, f"{policy.__name__}.")
    apps = [vars(import_module(module.name)).get("app") for module in found]
    written = [name for app in apps if app for name in typer.main.get_group(app).commands]
    assert sorted(load_command("policy").commands) == sorted(written)
