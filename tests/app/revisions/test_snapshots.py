import json
import os

import pytest

from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.store.files.git_commits import snapshot_of_commit
from greenroom.store.files.git_source import GitSource, web_address
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.files.snapshots import snapshot_of
from tests.app.revisions.release import commit, git

LISTING = json.dumps({"tools": [{"name": "find", "inputSchema": {"type": "object"}}]})
HELD = {
    "../common/shared.json": LISTING,
    "README.md": "# Shop\r\n",
    "agents/desk.yml": "model: scripted",
    "checks/my tone.py": "def polite(): ...",
    "evals/cases/deep/ünïcode.yaml": (
        "id: a\ninput: Send me settings.py\nchecks: [{python: 'checks/my tone.py:polite'}]"
    ),
    "evals/cassettes/a.json": "{}",
    "evals/coverage.json": "{}",
    "evals/policy.yaml": "rules: []",
    "evals/steps/b.json": "{}",
    "flows/pack.yaml": "steps: [{id: a, run: [python, scripts/pack.py]}]",
    "lib/__init__.py": "",
    "lib/money.py": "RATE = 2",
    "map.yaml": "",
    "mail.tools.json": LISTING,
    "openapi/pets.yaml": "openapi: 3.0.0",
    "plugin.yaml": "name: shop",
    "scripts/pack.py": "print(1)",
    "shop.py": "import json\nfrom lib import money",
    "tools.yaml": """sources:
  shop: {python: shop.py}
  mail: {listing: mail.tools.json}
  shared: {listing: ../common/shared.json}
  bank: {mcp: {command: [server, --key, key.json, .venv/bin/serve.py]}}
""",
}
BESIDE = [
    ".env",
    ".greenroom/default.db",
    ".venv/bin/serve.py",
    "agents/.desk.yaml.swp",
    "agents/desk.yaml~",
    "deploy.pem",
    "evals/traces.json",
    "key.json",
    "openapi/credentials.json",
    "settings.py",
    "tools/env/pyvenv.cfg",
    "tools/env/bin/activate_this.py",
    "tools/__pycache__/old.py",
    "traces.jsonl",
]


@pytest.fixture
def plugin(greenroom):
    for name, text in (HELD | dict.fromkeys(BESIDE, "private")).items():
        greenroom.write(os.path.normpath(f"my plugins/{name}"), text)
    return greenroom.folder / "my plugins"


def both(plugin):
    commit(plugin.parent)
    from_git, _ = snapshot_of_commit(plugin, "HEAD", Limits())
    from_folder = snapshot_of(PluginFolder(plugin, Limits()))
    assert (from_git.revision, from_git.left_out) == (from_folder.revision, from_folder.left_out)
    return from_folder


def test_it_holds_the_plugin_and_nothing_that_lies_beside_it(plugin):
    assert dict(both(plugin)) == HELD


def test_a_link_is_followed_only_to_what_the_plugin_may_hold(plugin, greenroom):
    greenroom.write("elsewhere/secret.yaml", "private")
    greenroom.write("my plugins/more/case.yaml", "id: b")
    (plugin / "agents/out.yaml").symlink_to("../../elsewhere/secret.yaml")
    (plugin / "agents/absolute.yaml").symlink_to(greenroom.folder / "elsewhere/secret.yaml")
    (plugin / "evals/cases/out").symlink_to("../../../elsewhere")
    (plugin / "agents/env.yaml").symlink_to("../.env")
    (plugin / "evals/cases/circle").symlink_to(".")
    (plugin / "evals/cases/more").symlink_to("../../more")
    (plugin / "agents/twin.yaml").symlink_to("desk.yml")
    found = both(plugin)
    linked = {"agents/twin.yaml": "model: scripted", "evals/cases/more/case.yaml": "id: b"}
    assert dict(found) == HELD | linked
    left_out = [one.place.file for one in found.left_out]
    assert left_out == ["agents/absolute.yaml", "agents/out.yaml", "evals/cases/out"]


def test_a_name_that_is_no_text_is_left_out_with_a_warning(plugin):
    (plugin / os.fsdecode(b"agents/caf\xe9.yaml")).write_text("")
    found = both(plugin)
    assert (dict(found), [one.code for one in found.left_out]) == (HELD, ["left-out"])


def test_a_commit_is_read_and_not_the_folder(plugin):
    first = commit(plugin.parent)
    (plugin / "lib/money.py").write_text("RATE = 3")
    found, source = snapshot_of_commit(plugin, first[:8], Limits())
    assert (found["lib/money.py"], source) == ("RATE = 2", GitSource(first, "my plugins", None))
    assert snapshot_of(PluginFolder(plugin, Limits())).revision != found.revision


@pytest.mark.parametrize("ref", ["--output=made", "--all", "-h", "", "nope", "^HEAD", "HEAD;id"])
def test_a_ref_is_only_ever_a_ref(plugin, ref):
    commit(plugin.parent)
    with pytest.raises(GreenroomError, match="the repository has no commit"):
        snapshot_of_commit(plugin, ref, Limits())
    assert git(plugin, "status", "--short") == ""


def test_a_folder_that_git_does_not_have_is_named(greenroom, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(greenroom.folder.parent))
    assert "not a git repository" in greenroom("plugin", "save", "--git", "HEAD", code=2).stderr
    greenroom.write("notes.txt", "")
    commit(greenroom.folder)
    greenroom.write("new/tools.yaml", "")
    said = greenroom("plugin", "save", "--git", "HEAD", "--plugin", "new", code=2).stderr
    assert "has no plugin in new; commit the plugin's files first" in said


@pytest.mark.parametrize(
    ("remote", "web"),
    [
        ("git@github.com:acme/shop.git", "https://github.com/acme/shop"),
        ("ssh://git@git.example.com:2222/acme/shop.git/", "https://git.example.com/acme/shop"),
        ("https://me:t0ken@gitlab.com/a/b/shop.git?key=t0ken", "https://gitlab.com/a/b/shop"),
        ("http://git.example.com:3000/a/shop", "http://git.example.com:3000/a/shop"),
        ("https://me:t0/ken@example.com/shop", None),
        ("https://t0k/en@example.com/shop", None),
        ("javascript://example.com/%0Aalert(1)", None),
        ("file:///srv/shop.git", None),
        ("/srv/shop.git", None),
        ("", None),
    ],
)
def test_a_remote_gives_a_web_address_without_credentials(remote, web):
    assert web_address(remote) == web
