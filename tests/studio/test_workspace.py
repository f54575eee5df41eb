"""The workspace over HTTP: what it lets one read and write, and its plain forms."""

import codecs
import html
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom.spec.yaml.read import with_line_feeds
from greenroom.store.files.edited_files import with_endings_of
from tests.studio.workshop import text_of
from tests.support import chat

HOME = "/studio/workspace"
NAP = "flows/nap.yaml"
CHOOSY = """\
steps:
  - id: big
    if: input.amount > 100
    value: 1
"""


def seen(workshop, file, who="chief"):
    return {"file": file, "version": workshop.call("workspace.read", who, file=file)["version"]}


def field(response, name):
    return html.unescape(re.search(rf'name="{name}"[^>]* value="([^"]*)"', response.text)[1])


def typed_in(response):
    return html.unescape(re.search(r"<textarea[^>]*>\n(.*)</textarea>", response.text, re.S)[1])


@given(st.text("ab\r\n", max_size=12), st.text("ab\n", max_size=12))
def test_line_endings_never_change_the_text(old, new):
    assert with_line_feeds(with_endings_of(old, new)) == new
    assert with_endings_of(old, with_line_feeds(old)) == old


def test_a_file_keeps_its_endings_mark_and_encoding(workshop):
    file = workshop.greenroom.folder / NAP
    text = "\n# café \x0c\nsteps: [{id: rest, wait: 1h}]\n"
    for save in (
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n", 1).encode(),
    ):
        file.write_bytes(save(text))
        shown = workshop.get(f"{HOME}?file={NAP}")
        assert typed_in(shown) == text
        form = {"version": field(shown, "version"), "text": text.replace("1h", "2h")}
        workshop.post(f"{HOME}?file={NAP}", form)
        assert file.read_bytes() == save(text.replace("1h", "2h"))
    assert len(workshop.call("audit.list", action="file.write")["entries"]) == 3


def test_a_change_made_meanwhile_is_shown_before_it_is_overwritten(workshop):
    address, file = f"{HOME}?file={NAP}", workshop.greenroom.folder / NAP
    form = {"version": seen(workshop, NAP)["version"], "text": "# mine </textarea>\n"}
    file.write_text("# theirs\n")
    refused = workshop.post(address, form, status=409)
    assert (file.read_text(), typed_in(refused)) == ("# theirs\n", form["text"])
    assert "-# theirs" in text_of(refused)
    workshop.post(address, form | {"version": field(refused, "version")})
    assert file.read_text() == form["text"]


def test_new_rename_and_delete(workshop):
    folder = workshop.greenroom.folder
    assert "saving makes it" in workshop.read(f"{HOME}?file=evals/cases/a/new.yaml")
    workshop.post(f"{HOME}?file=evals/cases/a/new.yaml", {"text": "{id: a, input: Hi}"})
    assert (folder / "evals/cases/a/new.yaml").read_text() == "{id: a, input: Hi}"
    workshop.post(f"{HOME}?file=hooks.py", {"text": "x = 1"})
    assert "No file names this one yet" in workshop.read(f"{HOME}?file=hooks.py")

    address, form = f"{HOME}/file?file={NAP}", seen(workshop, NAP)
    refused = workshop.post(address, form | {"to": "flows/send.yaml"}, status=409)
    assert field(refused, "to") == "flows/send.yaml"
    workshop.post(address, form | {"to": "flows/doze.yaml"})
    assert not (folder / NAP).exists()
    workshop.post(f"{HOME}/file?file=flows/doze.yaml", {"version": "x", "do": "remove"}, status=409)
    workshop.post(f"{HOME}/file?file=flows/doze.yaml", form | {"do": "remove"})
    assert not (folder / "flows/doze.yaml").exists()
    entries = workshop.call("audit.list")["entries"]
    assert [one["action"] for one in entries[-2:]] == ["file.rename", "file.remove"]


def test_nothing_but_the_plugins_own_files_is_reached(workshop, tmp_path_factory):
    greenroom, outside = workshop.greenroom, tmp_path_factory.mktemp("outside")
    (outside / "far.yaml").write_text("quince")
    for name in (".env", ".git/config", "traces.json", "secrets.yaml", "other/tools/a.py"):
        greenroom.write(name, "quince")
    (greenroom.folder / "flows/far.yaml").symlink_to(outside / "far.yaml")
    (greenroom.folder / "openapi").symlink_to(outside)
    names = (
        *(".env", ".git/config", ".greenroom/a.py", "traces.json", "secrets.yaml", "flows"),
        *("other/tools/a.py", "flows/far.yaml", "openapi/far.yaml", "openapi/new.yaml"),
        *("../a.py", "flows/../.env", str(outside / "far.yaml"), "flows/a\0.yaml", "flows\\a.yaml"),
    )
    for name in names:
        workshop.edge.call("workspace.read", workshop.tokens["viewer"], 404, file=name)
        for operation, request in (
            ("workspace.read", {"file": name}),
            ("workspace.write", {"file": name, "text": "x"}),
            ("workspace.check", {"file": name, "text": "x"}),
            ("workspace.remove", {"file": name}),
            ("workspace.rename", seen(workshop, NAP) | {"to": name}),
        ):
            workshop.edge.call(operation, workshop.tokens["chief"], 400, **request)
    assert [file.read_text() for file in outside.iterdir()] == ["quince"]
    refused = workshop.post(f"{HOME}?file=.env", {"text": "kept"}, status=400)
    assert typed_in(refused) == "kept"

    (greenroom.folder / "flows/twin.yaml").symlink_to("nap.yaml")
    assert workshop.call("workspace.read", file="flows/twin.yaml")["editable"] is False


def test_kept_cases_and_recordings_need_content(workshop):
    greenroom = workshop.greenroom
    greenroom.load(chat(("look", {"for": "quince"}), request="quince", id="kept"))
    kept = greenroom.json("keep", "kept", "--yes", "--no-verify")["files"][0]
    greenroom.write("evals/cases/own.yaml", "{id: own, input: Hello}")
    assert "Hello" in workshop.get(f"{HOME}?file=evals/cases/own.yaml", "viewer").text
    for file in (kept, greenroom.write("evals/cassettes/a.json", '"quince"')):
        assert "quince" not in workshop.get(f"{HOME}?file={file}", "admin").text
        own = seen(workshop, file, "admin")
        workshop.edge.call("workspace.write", workshop.tokens["admin"], 403, **own, text="")
        workshop.edge.call("workspace.rename", workshop.tokens["admin"], 403, **own, to="a.py")
        looks = workshop.looks()
        assert "quince" in workshop.get(f"{HOME}?file={file}", "reader").text
        assert workshop.looks() == looks + 1


def test_unsaved_text_is_checked_against_the_draft_and_nothing_runs(workshop):
    def places(file, text):
        found = workshop.call("workspace.check", file=file, text=text)["problems"]
        return [(one["code"], one["place"]["file"], one["place"]["line"]) for one in found]

    folder = workshop.greenroom.folder
    before = (folder / "shop.py").read_text()
    assert places("flows/new.yaml", "steps:\n- {id: a, agent: dsk, with: x}") == [
        ("no-agent", "flows/new.yaml", 2)
    ]
    assert places("shop.py", f"open('ran', 'w')\n{before}") == []
    assert places("hooks.py", "x = 1\ndef (") == [("syntax", "hooks.py", 2)]
    assert [file for _, file, _ in places("shop.py", "x = 1")] == ["agents/desk.yaml"]
    assert [line for *_, line in places("evals/policy.yaml", "\nrulez: []")] == [2]
    assert [line for *_, line in places("evals/cases/a.yaml", "id: a\ninput: x\nchex: []")] == [3]
    assert ((folder / "shop.py").read_text(), (folder / "ran").exists()) == (before, False)
    workshop.edge.call("workspace.check", workshop.tokens["operator"], 403, file=NAP, text="")

    checked = workshop.post(f"{HOME}?file={NAP}", {"text": "\nstep: []", "do": "check"}, status=200)
    assert '<span class="mistaken">2</span>' in checked.text
    assert typed_in(checked) == "\nstep: []"


def test_a_revision_is_read_only_also_one_that_only_a_job_ran(workshop):
    job = workshop.run("nested", {})
    ran = workshop.call("job.show", job=job)
    revision = re.search(r'"revision": ?"(\w+)"', json.dumps(ran))[1]
    was = (workshop.greenroom.folder / NAP).read_text()
    workshop.greenroom.write(NAP, CHOOSY)
    address = f"{HOME}?file={NAP}&revision={revision}&line=1"
    shown = workshop.get(address)
    assert (typed_in(shown), "Save file" in shown.text) == (was, False)
    assert "there is no evals/coverage.json" in workshop.read(f"{address}&tab=checks")
    assert f"From revision {revision[:12]}" in workshop.read(f"{address}&tab=explain")
    workshop.post(address, {"text": ""}, status=400)
    assert "has no file" in workshop.read(f"{HOME}?file=no.yaml&revision={revision}", status=404)
    assert "no revision 'ffff'" in workshop.read(f"{HOME}?revision=ffff", status=404)


def test_checks_say_when_coverage_is_short_outdated_or_broken(greenroom, tokens, edge):
    def checks():
        return edge.send("GET", f"{HOME}?tab=checks", tokens["viewer"])

    greenroom.write("flows/choosy.yaml", CHOOSY)
    greenroom.cases(
        {"flow": "choosy", "input": {"amount": 500}, "checks": [{"never_calls": "pay.refund"}]}
    )
    greenroom("test", "--record", "--min", "80", code=1)
    said = text_of(checks())
    assert "50% Below the threshold of 80%" in said
    assert ("Conditions 1 of 2" in said, "Out of date" in said) == (True, False)
    greenroom.write("flows/choosy.yaml", f"# moved\n{CHOOSY}")
    assert f"{HOME}?file=flows%2Fchoosy.yaml&amp;line=4&amp;tab=checks" in checks().text
    greenroom.write("flows/choosy.yaml", CHOOSY.replace("100", "5"))
    assert "Out of date Some of its branches have changed" in text_of(checks())
    greenroom.write("evals/coverage.json", '{"share": "most"}')
    assert "Broken" in text_of(checks())


@pytest.mark.parametrize(("who", "has_policy"), [("viewer", False), ("admin", True)])
def test_explain_offers_each_file_and_says_what_is_left_out(workshop, who, has_policy):
    shown = workshop.get(f"{HOME}?tab=explain&flow=review", who)
    assert ("The policy is left out" in shown.text) is not has_policy
    links = re.findall(r'href="([^"]*)" download', shown.text)
    files = [workshop.get(html.unescape(link), who) for link in links]
    assert [file.headers["content-disposition"].split('"')[1] for file in files] == [
        *("drawing.svg", "drawing.mmd", "summary.html", "facts.json")
    ]
    assert all("sign_off" in file.text for file in files)
    assert ("rule-watch" in files[3].text) is has_policy
    assert "did you mean 'review'" in workshop.read(f"{HOME}?tab=explain&flow=reveiw", who)


def test_the_gate_stops_and_an_override_needs_its_reason(greenroom, tokens, edge):
    def post(address, status=200, **form):
        response = edge.send("POST", f"{HOME}/{address}", tokens["chief"], data=form)
        assert response.status_code == status, text_of(response)
        return response

    def installed():
        return edge.call("plugin.state", tokens["chief"])["installed"]

    greenroom.write("flows/choosy.yaml", CHOOSY)
    assert "would be installed" in text_of(post("install", dry_run="true"))
    post("install", message="First")
    first = installed()
    rule = "{id: rule-pay, match: pay.*, action: ask, when: args.amount > 5}"
    greenroom.write("plugin.yaml", f"gate: {{path_coverage: 80}}\nsuggested_rules: [{rule}]")
    stopped = post("install")
    assert "Stops the install" in text_of(stopped)
    revision = field(stopped, "revision")
    assert "needs a reason" in text_of(post("install", 400, revision=revision, do="override"))
    assert installed() == first

    done = post("install", revision=revision, do="override", override="Urgent")
    assert (installed(), greenroom.json("policy", "show")["version"]) == (revision, 0)
    post("rule", 303, addition=field(done, "addition"))
    assert "args.amount > 5" in greenroom("policy", "show").stdout
    log = text_of(edge.send("GET", f"{HOME}/revisions", tokens["chief"]))
    assert ("Gate overridden" in log, "Suggested rules" in log) == (True, False)
    post("rollback", 409, revision=first, based_on=first)
    post("rollback", 303, revision=first, based_on=revision)
    assert installed() == first


def test_under_four_eyes_an_install_waits(workshop):
    workshop.post(f"{HOME}/install", {}, status=200)
    first = workshop.call("plugin.state")["installed"]
    workshop.call("policy.set", four_eyes=True)
    tools = workshop.greenroom.folder / "tools.yaml"
    tools.write_text(tools.read_text().replace("destructive", "read"))
    waiting = workshop.post(f"{HOME}/install", {}, status=200)
    assert "waits for another admin" in text_of(waiting)
    workshop.get(re.search(r"/studio/changes/[\w-]+", waiting.text)[0], "admin")
    assert workshop.call("plugin.state")["installed"] == first
