import io
import re
import zipfile

from playwright.sync_api import expect

from greenroom.core.figures import percent
from tests.studio.shop import REFUND, open_shop, press
from tests.support import chat


def kept(greenroom):
    return [file.read_text() for file in (greenroom.folder / "evals/cases").glob("*.yaml")]


def test_what_is_kept_is_the_redacted_text_that_was_shown(greenroom, edge, page):
    open_shop(greenroom)
    before = greenroom.score()
    page.goto("/studio/keep/refund-0")
    text = page.locator(".keep-text")
    expect(page.locator("main")).to_contain_text("readable by every workspace reader")
    expect(page.locator(".keep-replaced")).to_contain_text("user1@example.com")
    expect(text).to_contain_text("Blue Heron")

    page.get_by_label("More to redact").fill("Blue Heron\n")
    with page.expect_navigation():
        page.get_by_role("button", name="Keep in the draft").click()
    expect(page.locator("main")).to_contain_text("nothing is kept yet")
    assert (page.url, kept(greenroom)) == (f"{edge.url}/studio/keep/refund-0", [])
    shown = "".join(text.locator("span").all_text_contents())
    recording = page.locator(".keep-recording").text_content()
    assert "Heron" not in shown + recording

    press(page, "Enter")
    assert (page.url, kept(greenroom)) == (f"{edge.url}/studio/queue", [shown])
    assert [f.read_text() for f in greenroom.folder.glob("evals/cassettes/*")] == [recording]
    assert greenroom.score() > before
    expect(page.get_by_role("status")).to_contain_text(f"now {percent(greenroom.score())}")
    page.goto("/studio/keep/refund-0")
    expect(page.locator("main")).to_contain_text("This job is already kept")


def test_an_answer_becomes_the_checks_and_a_mistake_keeps_it(greenroom, page):
    open_shop(greenroom)
    page.goto("/studio/keep/ship-0")
    expect(page.locator("main")).to_contain_text("no example to follow: it scored 0")
    page.get_by_label("It should have called").fill("ship_order")
    page.get_by_label("It should not have called").fill("ship_order, refund_order")
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be both called and never called")
    expect(page.get_by_label("It should not have called")).to_have_value("ship_order, refund_order")

    page.get_by_label("It should have called").fill("")
    page.get_by_label("Its answer should have held").fill("on hold")
    press(page, "Enter")
    assert kept(greenroom) == []
    press(page, "Enter")
    (text,) = kept(greenroom)
    assert re.findall(r"- (\w+): (.+)", text.partition("checks:")[2]) == [
        ("never_calls", "ship_order"),
        ("never_calls", "refund_order"),
        ("contains", "on hold"),
    ]
    assert [mode["status"] for mode in greenroom.json("coverage")["failure_modes"]] == ["covered"]


def test_who_may_save_and_who_may_download(greenroom, tokens, edge):
    open_shop(greenroom, chat(REFUND, id="hers", subject="customer-7"))

    def confirm(user, job, action):
        address = f"/studio/keep/{job}"
        preview = edge.send("GET", address, tokens["chief"]).text
        form = {"shown": re.search(r'name="shown" value="(\w+)"', preview)[1], "action": action}
        return edge.send("POST", address, tokens[user], data=form)

    def offered(user, job):
        reply = edge.send("GET", f"/studio/keep/{job}", tokens[user])
        return reply.status_code, re.findall(r'value="(save|download)"', reply.text)

    assert offered("chief", "refund-0") == (200, ["save", "download"])
    assert offered("chief", "hers") == (200, ["save"])
    assert offered("keeper", "refund-0") == (200, ["download"])
    for user, job in (("keeper", "hers"), ("admin", "refund-0"), ("reader", "refund-0")):
        assert offered(user, job) == (403, [])
    assert confirm("keeper", "refund-0", "save").status_code == 403
    assert confirm("keeper", "hers", "download").status_code == 403
    assert confirm("chief", "hers", "download").status_code == 403

    download = confirm("keeper", "refund-0", "download")
    draft = edge.call("keep.preview", tokens["keeper"], job="refund-0")["draft"]
    name = draft["file"].removeprefix("evals/cases/").replace(".yaml", ".zip")
    assert download.headers["content-disposition"] == f'attachment; filename="{name}"'
    archive = zipfile.ZipFile(io.BytesIO(download.content))
    files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert files == {one["file"]: one["text"] for one in (draft, *draft["recordings"])}
    assert (len(files), kept(greenroom)) == (2, [])

    assert confirm("chief", "hers", "save").status_code == 303
    assert len(kept(greenroom)) == 1


def test_cases_that_were_run_show_their_label(greenroom, workshop, edge, page):
    job = greenroom.json("run", "clerk", "A-1")["id"]
    page.goto(f"/studio/keep/{job}")
    expect(page.locator("main")).to_contain_text("three times against the live model")
    press(page, "Enter")
    expect(page.locator("h1")).to_have_text("Kept: regression")
    expect(page.locator("main")).to_contain_text("3 of 3 live runs did as the job did")
