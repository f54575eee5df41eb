"""From the debugger to an agent's file, and to the bench."""

import html
import re

from playwright.sync_api import expect

from tests.app.revisions.release import commit, git
from tests.provider import Provider, calls
from tests.support import chat


def openings(workshop, job):
    page = workshop.get(f"/studio/debug/{job}", "viewer").text
    return [html.unescape(one) for one in re.findall(r'href="([^"]*)"[^>]*>\s*Open <code>', page)]


def test_open_goes_to_the_step_in_the_revision_that_ran(workshop, page):
    greenroom = workshop.greenroom
    revision = greenroom.json("plugin", "install")["revision"]
    job, _ = workshop.asked("review")
    greenroom.write("flows/review.yaml", "steps: [{id: other, value: 1}]")
    greenroom("plugin", "install")
    page.goto(f"/studio/debug/{job}")
    page.keyboard.press("j")
    page.locator("#detail").get_by_role("link", name="Open flows/review.yaml:4").click()
    assert page.url.endswith(f"/workspace?file=flows%2Freview.yaml&revision={revision}&line=4")
    expect(page.locator("main")).to_contain_text("Release A-1?")


def test_a_job_of_the_draft_opens_the_files_as_they_were(workshop):
    job = workshop.run("desk", "tidy")
    (workshop.greenroom.folder / "agents/clerk.yaml").unlink()
    address = next(one for one in openings(workshop, job) if "clerk.yaml" in one)
    assert "It is there." in workshop.get(address, "viewer").text


def test_an_imported_job_opens_what_is_installed_and_says_so(workshop):
    greenroom = workshop.greenroom
    greenroom.load(chat(id="ours", agent="desk"), chat(id="theirs", agent="stranger"))
    assert "so Open goes to the draft." in workshop.read("/studio/debug/ours")
    revision = greenroom.json("plugin", "install")["revision"]
    assert f"Open goes to the installed one, {revision[:12]}." in workshop.read(
        "/studio/debug/ours"
    )
    assert openings(workshop, "ours")[0].endswith(f"desk.yaml&revision={revision}")
    assert openings(workshop, "theirs") == []
    assert "Re-run" not in workshop.read("/studio/debug/theirs")


def test_a_revision_from_git_opens_in_its_repository(workshop):
    folder = workshop.greenroom.folder
    made = commit(folder)
    git(folder, "remote", "add", "origin", "https://me:t0ken@github.com/acme/shop.git")
    workshop.greenroom("plugin", "install", "--git", "HEAD")
    file = f"https://github.com/acme/shop/blob/{made}/agents/desk.yaml"
    assert set(openings(workshop, workshop.run("desk", "hello"))) == {file, f"{file}#L8"}
    assert "t0ken" not in str(workshop.call("plugin.log"))


def test_the_bench_gets_the_input_once_and_for_that_agent(workshop, page):
    started = workshop.call("run.start", name="desk", input="tidy <b>up</b>", subject="ann")
    job = workshop.rested(started["id"])["id"]
    before, visited = workshop.call("job.show", job=job), []
    page.on("request", lambda request: visited.append(request.url))
    given = page.get_by_label("Input", exact=True)

    def rerun(step):
        page.goto(f"/studio/debug/{job}?step={step}")
        page.locator("#detail").get_by_role("button", name="Re-run from here").press("Enter")

    looks = workshop.looks()
    rerun(0)
    expect(given).to_have_value("tidy <b>up</b>")
    assert workshop.looks() == looks + 1
    page.reload()
    expect(given).to_have_value("")

    rerun(next(n for n, step in enumerate(before["steps"]) if step["name"] == "shop.look"))
    expect(page.locator(".bench-input h2")).to_contain_text("clerk")
    expect(given).to_have_value("A-1")
    page.get_by_role("link", name="desk scripted model").click()
    expect(given).to_have_value("")

    rerun(0)
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator(".bench-answer")).to_contain_text("I may not.")
    again = workshop.call("job.show", job=page.url.rpartition("=")[2])
    assert (again["request"], again["subject"]) == ("tidy <b>up</b>", "ann")
    assert workshop.call("job.show", job=job) == before
    assert not [address for address in visited if "tidy" in address]


def test_a_flow_gets_its_input_as_a_value(workshop, page):
    page.goto(f"/studio/debug/{workshop.run('echo', {'name': '007', 'count': 2, 'size': 2})}")
    page.get_by_role("button", name="Re-run").click()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator(".bench-answer")).to_be_visible()
    answer = workshop.answer_of(page.url.rpartition("=")[2])
    assert answer == {"name": "007", "count": 2, "size": 2}


def test_the_cookie_gives_nothing_to_another_agent_or_without_content(workshop):
    job = workshop.run("desk", "quince")
    assert "Re-run" not in workshop.read(f"/studio/debug/{job}", "operator")

    def bench(name, who):
        cookie = {"Cookie": f"greenroom_rerun={name}%20{job}"}
        address = f"/studio/bench?name={name}"
        return workshop.edge.send("GET", address, workshop.tokens[who], headers=cookie).text

    assert "quince" in bench("desk", "keeper")
    assert "quince" not in bench("desk", "operator") + bench("clerk", "keeper")


def test_the_bench_says_what_it_runs(workshop):
    greenroom = workshop.greenroom
    assert "as no revision is installed" in workshop.read("/studio/bench")
    revision = greenroom.json("plugin", "install")["revision"]
    page = workshop.read("/studio/bench")
    assert (f"the installed revision, {revision[:12]}" in page, "differs" in page) == (True, False)
    greenroom.write("flows/new.yaml", "steps: [{id: one, value: 1}]")
    assert "The draft differs" in workshop.read("/studio/bench")
    newer = greenroom.json("plugin", "save")["revision"]
    page = workshop.get("/studio/bench").text
    assert (f"<code>{newer[:12]}</code> is newer" in page, "name=new" in page) == (True, False)


def test_a_job_that_continued_as_new_shows_its_first_input_and_last_answer(workshop, monkeypatch):
    long_look = calls(("shop__look", {"order": "x" * 500}))
    agent = "{model: 'openai-chat:gpt-4o', tools: [shop.look], loop: {history: 100}}"
    workshop.greenroom.write("agents/long.yaml", agent)
    with Provider([long_look, "A summary.", "The last answer."]) as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        job = workshop.greenroom.json("run", "long", "The first input")["id"]
    assert "Go on from there." in provider.requests[-1].said
    page = workshop.read(f"/studio/debug/{job}?show=job")
    assert "Input The first input Answer The last answer." in page
    assert workshop.call("job.input", job=job)["input"] == "The first input"
