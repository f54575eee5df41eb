import pytest

from greenroom.app.context import Context
from tests.support import chat


def test_a_token_says_who_acts_and_follows_changes_at_once(greenroom, monkeypatch):
    greenroom.load(chat("a", request="private", id="j"))
    token = greenroom.json("user", "add", "analyst", "--team", "support")["token"]

    def as_analyst(*words, code=0):
        with monkeypatch.context() as patch:
            patch.setenv("GREENROOM_TOKEN", token)
            return greenroom(*words, code=code).output

    assert "private" not in as_analyst("job", "show", "j") + as_analyst("coverage")
    assert "needs the operator role" in as_analyst("import", "traces.jsonl", code=2)
    greenroom("user", "set", "analyst", "--content")
    assert "private" in as_analyst("job", "list")
    assert "analyst (viewer, content)" in as_analyst("user", "me")
    greenroom("user", "remove", "analyst")
    greenroom("user", "add", "analyst")
    assert "not known here" in as_analyst("job", "list", code=2)


def test_only_a_hash_of_a_token_is_stored_or_listed(greenroom):
    secret = greenroom.json("user", "add", "analyst")["token"].rpartition("_")[2]
    stored = b"".join(file.read_bytes() for file in (greenroom.folder / ".greenroom").iterdir())
    assert secret.encode() not in stored
    assert secret not in greenroom("token", "list", "--json").stdout


def test_a_token_expires(greenroom, monkeypatch):
    token = greenroom.json("token", "add", "owner", "--expires", "1h")["token"]
    later = Context.now(None) + 3601 * 10**9
    monkeypatch.setattr(Context, "now", lambda _self: later)
    assert greenroom.json("token", "list")["tokens"][0]["status"] == "expired"
    monkeypatch.setenv("GREENROOM_TOKEN", token)
    greenroom("user", "me", code=2)


def test_governance_comes_and_goes_with_the_admin_role(greenroom):
    assert greenroom.json("user", "add", "lead", "--role", "admin")["user"]["governance"]
    assert not greenroom.json("user", "set", "lead", "--role", "operator")["governance"]
    assert greenroom.json("user", "set", "lead", "--governance")["governance"]
    assert "governance.read" in greenroom("user", "list").stdout


def test_teams_gain_and_lose_members(greenroom):
    for name in ("day", "night"):
        greenroom("user", "add", name)
    greenroom("team", "add", "desk", "day")
    assert greenroom.json("team", "add", "desk", "night")["members"] == ["day", "night"]
    greenroom("team", "remove", "desk", "day")
    assert greenroom("team", "list").stdout == "desk: night\n"
    greenroom("team", "remove", "desk")
    assert {tuple(user["teams"]) for user in greenroom.json("user", "list")["users"]} == {()}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["user", "add", "day"], "already a user"),
        (["user", "add", "owner"], "reserved"),
        (["user", "add", "<b>"], "cannot be a user's name"),
        (["user", "add", ""], "length >= 1"),
        (["user", "remove", "dai"], "no user 'dai'"),
        (["team", "add", "desk", "nobody"], "no user 'nobody'"),
        (["token", "add"], "--traces-only"),
        (["token", "add", "day", "--expires", "soon"], "such as 12h"),
        (["token", "revoke", "x"], "token list"),
        (["tenant", "add", "default"], "exists"),
    ],
)
def test_a_mistake_is_a_message(greenroom, words, message):
    greenroom("user", "add", "day")
    assert message in greenroom(*words, code=2).stderr
