import base64
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from greenroom.connectors.tools.scrubbing import Secrets
from greenroom.core.errors import GreenroomError
from greenroom.spec.python_files import with_imports
from greenroom.spec.tools import Source
from tests.connectors.live import live


def test_imports_are_followed_inside_the_plugin_only():
    used = {
        "tools/orders.py": "import json, requests, db\ndef f():\n  from shop.tax import rates",
        "tools/__init__.py": "",
        "tools/db.py": "\ufefffrom . import orders\nfrom .. import settings\nfrom ... import out",
        "settings.py": "",
        "shop/tax/__init__.py": "from .zones import *",
        "shop/tax/rates.py": "",
        "shop/tax/zones.py": "pattern = '\\d'",
    }
    files = used | {"tools/json.py": "", "db.py": "", "unused.py": "(", "out.py": ""}
    assert with_imports(["tools/orders.py", "absent.py"], files.get) == used


@pytest.mark.parametrize(("text", "line"), [("\ndef f(:", ":2"), ("a\0", ""), ("-" * 99_999, "")])
def test_a_syntax_error_names_its_place(text, line):
    with pytest.raises(GreenroomError, match=rf"^b\.py{line}.*: this is not valid Python"):
        with_imports(["a.py"], {"a.py": "import b", "b.py": text}.get)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ({"openapi": "a", "credentials": {"k": "sk_live_1"}}, "not the name of an environment"),
        ({"openapi": "a", "url": "https://me:sk_live_1@h"}, "neither a URL nor a variable's name"),
        ({"openapi": "a", "headers": {"a b": "A"}}, "'a b' is no header's name"),
        ({"python": "a", "url": "A"}, "'url' does not go with 'python'"),
        ({"mcp": {"command": ["a"], "env": ["K=sk_live_1"]}}, "not the name of an environment"),
        ({"mcp": {"command": ["a"], "headers": {"a": "A"}}}, "'headers' does not go with"),
        ({"mcp": {"command": []}}, "the command is empty"),
        ({"mcp": {"url": "A", "env": ["A"]}}, "'env' does not go with 'url'"),
        ({"mcp": {"url": "A", "credentials": {"key": "A"}}}, "one credential, `bearer` or"),
    ],
)
def test_a_wrong_source_is_refused_without_quoting_a_secret(source, said):
    with pytest.raises(ValidationError) as raised:
        Source.model_validate(source)
    (error,) = raised.value.errors()
    assert said in error["msg"] and "sk_live" not in error["msg"]


@pytest.mark.anyio
async def test_a_listing_cannot_be_called(tmp_path):
    async with live(tmp_path, {"github": {"listing": "github.json"}}) as tools:
        assert "is a listing, which only describes" in (await tools.use("github.search")).error


@given(st.text(min_size=10).filter(lambda text: text == text.strip()), st.binary(), st.binary())
def test_a_secret_is_found_however_it_is_encoded(secret, before, after):
    secrets = Secrets({"KEY": secret}, {})
    for form in (secret, quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1]):
        assert secrets.without([{form: form}]) == [{"[redacted:KEY]": "[redacted:KEY]"}]
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        assert "[redacted:KEY]" in secrets.without(
            encode(before + secret.encode() + after).decode()
        )


def test_a_short_secret_is_replaced_only_as_a_word():
    secrets = Secrets({"LOGIN": "ann:test", "PIN": "4711"}, {"DB": "pg://ann:hunter22@h/db"})
    assert secrets.without(["ann: test, latest", 4711, 47110, "bad hunter22"]) == [
        *("ann: [redacted:LOGIN], latest", "[redacted:PIN]", 47110, "bad [redacted:DB]")
    ]
