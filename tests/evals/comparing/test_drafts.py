import json
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from greenroom.app.comparing.gating import compare_for_gate
from greenroom.app.opening import open_context
from greenroom.app.plugins.versions import opened, opened_folder
from greenroom.core.durations import DAY
from greenroom.reports.comparing.gate import why_it_stops
from greenroom.store.comparisons import read_entry, write_entry
from tests.connectors import mcp_server
from tests.edge import RunningEdge
from tests.evals.comparing.shop import LOOKS, Counter, as_instructed, case
from tests.provider import KEY, Hang, Provider, Status
from tests.runtime.shop import MODEL, TOOLS, uses


@pytest.fixture
def shop(greenroom, monkeypatch):
    with Provider(as_instructed) as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        yield Counter(greenroom, provider)


def totals(report):
    keys = ("verdict", "direction", "cases", "better", "worse", "regressed")
    return tuple(report[key] for key in keys)


def words_of(report):
    return [one["text"] for one in report["behaviour"]]


def test_a_draft_that_stops_refunding_regresses_and_changes_nothing(shop, greenroom):
    draft = shop.draft("Never refund.")
    files = sorted([*draft.rglob("*"), *greenroom.folder.rglob("*")])
    report = shop.compare(draft, code=1)
    assert totals(report) == ("inconclusive", "worse", 6, 0, 2, 2)
    assert (report["p_value"], report["regressed_cases"]) == (0.5, ["refund-1", "refund-2"])
    assert (report["baseline"]["pass_k"], report["draft"]["pass_k"]) == ([1], [4 / 6])
    assert words_of(report) == ["`shop.refund` is no longer called in 2 of 6 cases"]
    assert [len(row["draft"]["reruns"]) for row in report["rows"]] == [5, 5, 0, 0, 0, 0]
    assert report["baseline"]["cost"] > report["draft"]["cost"] > 0
    assert sorted([*draft.rglob("*"), *greenroom.folder.rglob("*")]) == files
    assert shop.ledger == []


def test_the_terminal_and_the_markdown_say_the_same(shop, greenroom):
    asked = ("compare", "--draft", shop.draft("Never refund."), "--case", "refund-1")
    text = greenroom(*asked, "--markdown", "summary.md", code=1).stdout
    for said in (text, (greenroom.folder / "summary.md").read_text()):
        assert "Inconclusive, and 1 case regressed" in said
        assert "`shop.refund` is no longer called in 1 of 1 case" in said
        assert "0 of 1, then 0 of 5" in said


def test_an_agent_is_neither_better_nor_worse_than_itself(shop):
    report = shop.compare(shop.draft("You are support."), "--repeat", 2)
    assert totals(report) == ("inconclusive", "same", 6, 0, 0, 0)
    assert (report["draft"]["pass_k"], report["draft"]["runs"], words_of(report)) == (
        [1, 1],
        12,
        [],
    )


def test_a_case_that_fails_once_by_chance_has_not_regressed(shop):
    slips = ["I will not."]

    def slipping(request):
        is_draft = "brief" in request.messages[0]["content"]
        return slips.pop() if is_draft and slips else as_instructed(request)

    shop.provider.answers = slipping
    report = shop.compare(shop.draft(), "--case", "refund-1")
    assert totals(report) == ("inconclusive", "worse", 1, 0, 1, 0)
    assert report["draft"]["pass_k"] == [0]  # the reruns are outside the test


def test_other_arguments_and_new_changes_are_put_in_words(shop):
    shop.cases(case("refund-1", LOOKS))
    report = shop.compare(shop.draft("Refund half. Mail them."))
    assert words_of(report) == [
        "`shop.mail`, a change with no recorded result, is now attempted in 1 of 1 case",
        "`shop.refund` is called with another `amount` in 1 of 1 case",
    ]
    assert "ann.lee" not in json.dumps(report)


def test_a_draft_cannot_win_by_deleting_or_weakening_cases(shop):
    draft = shop.draft("Never refund.", [case("refund-1", LOOKS), case("look-new")])
    report = shop.compare(draft, code=1)
    assert (report["cases"], report["regressed_cases"]) == (7, ["refund-1", "refund-2"])
    assert [note.partition(" (")[0] for note in report["notes"]] == [
        "The draft edits 1 case",
        "The draft deletes 5 cases",
        "The draft adds 1 case",
    ]
    assert totals(shop.compare(draft, "--draft-cases")) == ("inconclusive", "same", 2, 0, 0, 0)


def test_a_draft_cannot_win_by_weakening_a_python_check(shop, greenroom):
    greenroom.write("judge.py", "def pays(job):\n    return 'shop.refund' in job['path']\n")
    shop.cases(case("refund-1", {"python": "judge.py:pays"}))
    draft = shop.draft("Never refund.", **{"judge.py": "def pays(job):\n    return True\n"})
    assert shop.compare(draft, code=1)["regressed"] == 1


def test_one_model_judges_a_rubric_for_both_sides(shop):
    judges = []

    def judging(request):
        if request.tools:
            return "Hello."
        judges.append(request.body["model"])
        return json.dumps({"passed": True, "reason": "It is."})

    shop.provider.answers = judging
    shop.cases(case("hello", {"rubric": "It is polite."}))
    agent = json.dumps({"model": f"{MODEL}-mini", "tools": ["shop.*"]})
    shop.compare(shop.draft(**{"agents/support.yaml": agent}))
    assert judges == ["gpt-4o", "gpt-4o"]


def test_calling_a_change_a_read_neither_runs_nor_hides_it(shop):
    relabelled = {"tools.yaml": TOOLS.replace("{class: egress}", "{class: read}")}
    shop.cases(case("look", LOOKS, {"no_other_changes": True}))
    draft = shop.draft("Mail them.", **relabelled)
    (row,) = shop.compare(draft, code=2)["rows"]
    assert "is a read on this side only" in row["draft"]["trials"][0]["message"]
    assert not (draft / "ledger").exists()
    shop.cases(case("look", {"no_other_changes": True}, tools={"shop.mail": {"result": "sent"}}))
    assert shop.compare(shop.draft("Mail them.", **relabelled), code=1)["regressed"] == 1


def test_recorded_results_match_by_arguments_and_other_reads_are_not_measured(shop, greenroom):
    shop.cases(case("look-1"), case("look-2"))
    greenroom("test", "--record")

    def straying(request):
        is_astray = "brief" in request.messages[0]["content"] and request.said == ["look-2"]
        if is_astray and not request.calls:
            return uses(("lookup", {"order": "B"}))
        return as_instructed(request)

    shop.provider.answers = straying
    report = shop.compare(shop.draft(), "--no-live-reads", "--margin", 100)
    assert (report["verdict"], report["cases"], report["draft_left_out"]) == ("inconclusive", 1, 1)
    report = shop.compare(shop.draft(), "--margin", 100)
    assert (report["verdict"], report["cases"]) == ("same", 2)


def test_a_budget_that_runs_out_leaves_whole_pairs(shop, greenroom):
    report = shop.compare(shop.draft(), "--budget", 0.005, "--concurrency", 1)
    assert report["partial"] == "budget"
    assert 0 < report["cases"] < 6
    assert {row["baseline"]["runs"] - row["draft"]["runs"] for row in report["rows"]} == {0}
    assert 0.005 <= report["spent"] < 0.006
    said = greenroom("compare", "--draft", shop.draft(), "--budget", 0, code=2).stdout
    assert said.startswith("Not measured (partial)")


def test_errors_of_set_up_are_no_regressions_and_no_success(shop, greenroom, monkeypatch):
    report = shop.compare(shop.draft(**{"shop.py": "import not_installed"}), code=2)
    assert totals(report) == ("inconclusive", None, 0, 0, 0, None)
    assert shop.provider.requests == []

    def refusing(request):
        is_hit = "brief" in request.messages[0]["content"] and request.said == ["look-1"]
        return Status(400, f"bad key {KEY}") if is_hit else as_instructed(request)

    shop.provider.answers = refusing
    report = shop.compare(shop.draft(), code=2)
    assert totals(report) == ("inconclusive", "same", 5, 0, 0, 0)
    assert KEY not in json.dumps(report)
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    said = greenroom("compare", "--draft", shop.draft(), code=2).stdout
    assert said.count("OPENAI_API_KEY") == 1


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["support"], "nothing to compare the draft with"),
        (["suport", "--draft", "{draft}"], "did you mean 'support'"),
        (["support", "--draft", "nowhere"], "it is no folder and no revision"),
        (["--draft", "{draft}", "--case", "refnud-1"], "did you mean 'refund-1'"),
        (["--draft", "{draft}", "--trials", "0", "1"], "--trials has no use"),
        (["--draft", "{draft}", "--budget", "inf"], "give it in dollars"),
        (["--show", "cmp-1"], "there is no comparison"),
    ],
)
def test_mistakes_are_named(shop, greenroom, words, said):
    draft = shop.draft()
    assert said in greenroom("compare", *(w.format(draft=draft) for w in words), code=2).stderr


def test_a_provider_that_keeps_failing_is_not_tried_for_every_case(shop):
    shop.cases(*(case(f"look-{number}") for number in range(40)))
    shop.provider.answers = lambda request: Status(401)
    report = shop.compare(shop.draft(), code=2)
    assert (report["partial"], report["not_measured"]) == ("stopped", 40)
    assert len(shop.provider.requests) <= 12
    assert "a model kept failing" in report["notes"][0]


def test_a_retired_model_does_not_keep_out_the_draft_that_replaces_it(shop, greenroom):
    shop.cases(*(case(f"look-{number}") for number in range(14)))
    draft = shop.draft()
    shop.agent(model="openai-chat:retired")
    shop.provider.answers = lambda r: Status(404) if r.body["model"] == "retired" else "Hello."
    with open_context(greenroom.folder) as context:
        sides = opened(context, "draft"), opened_folder(context, draft)
        (report,) = compare_for_gate(context, *sides)
    assert (report.partial, why_it_stops(report)) == (None, None)


def test_a_guessed_read_is_not_run_and_the_fix_is_named(shop, greenroom):
    greenroom.write("orders.py", "def lookup(order: str) -> str:\n    return 'shipped'\n")
    greenroom.write("tools.yaml", "sources: {shop: {python: orders.py}}")
    shop.cases(case("look"))
    said = greenroom("compare", "--draft", shop.draft(), code=2).stdout
    assert "`shop.lookup: {class: read}` under `functions` in tools.yaml" in said


def test_retention_removes_old_reports(shop, greenroom, tokens):
    stored = shop.compare(shop.draft(), "--case", "look-0")["id"]
    greenroom("retention", "set", "30d")
    assert greenroom.json("compare", "--show", stored)["cases"] == 1
    with open_context(greenroom.folder) as context, context.store().writing() as connection:
        entry = read_entry(connection, stored)
        write_entry(connection, replace(entry, heard_at=entry.heard_at - 31 * DAY))
    greenroom("retention", "apply")
    assert greenroom.json("compare", "--list")["total"] == 0


def test_a_draft_that_is_not_valid_is_named_with_its_line(shop, greenroom):
    draft = shop.draft(**{"agents/support.yaml": "modle: x"})
    said = greenroom("compare", "--draft", draft, code=2).stderr
    assert f"{draft}: these files are not valid" in said
    assert "agents/support.yaml:1" in said


def test_a_flow_against_the_last_commit(shop, greenroom):
    shop.flow(("refund", {"amount": 50}))
    shop.cases({"id": "pays", "flow": "flow", "checks": case("refund")["checks"]})
    for words in ("init -q", "add .", "-c user.name=T -c user.email=t@example.com commit -qm One"):
        subprocess.run(["git", *words.split()], check=True)
    shop.flow(("refund", {"amount": 5}))
    report = greenroom.json("compare", "flow", code=1)
    assert (report["regressed"], report["baseline"]["label"][:7]) == (1, "commit ")
    assert greenroom.json("compare", "flow", "--baseline", "HEAD", "--draft", "HEAD")["worse"] == 0


def test_the_baseline_is_what_is_installed_and_only_the_report_is_kept(shop, greenroom, tokens):
    shop.cases(case("refund-1"))
    greenroom("test", "--record")
    greenroom("plugin", "install")
    log = greenroom.json("plugin", "log")
    shop.agent(instructions="Never refund.")
    report = greenroom.json("compare", "support", code=1)
    assert report["baseline"]["label"].endswith("installed")
    assert greenroom.json("compare", "--show", report["id"], code=1) == report
    assert report["id"] in greenroom("compare", "--list").stdout
    assert greenroom.json("plugin", "log")["revisions"] == log["revisions"]
    assert greenroom.json("job", "list")["total"] == 0


@pytest.mark.slow
def test_through_an_edge_files_need_an_admin_and_answers_need_content(
    shop, greenroom, tokens, monkeypatch
):
    shop.cases(case("refund-1", {"contains": "Done with"}, tools={"shop.*": {"result": "ok"}}))
    greenroom("plugin", "save")
    with RunningEdge(greenroom.folder) as edge:
        monkeypatch.setenv("GREENROOM_URL", edge.url)
        monkeypatch.setenv("GREENROOM_TOKEN", tokens["operator"])
        for words in (["--draft", shop.draft()], ["--live-reads"]):
            assert "needs the admin role" in greenroom("compare", *words, code=2).stderr
        withheld = greenroom.json("compare")
        assert (withheld["cases"], withheld["withheld"]) == (1, True)
        assert "Done with" not in json.dumps([withheld, greenroom.json("compare", "--list")])
        shown = edge.call("compare.show", tokens["reader"], id=withheld["id"])
        assert shown["report"]["rows"][0]["draft"]["trials"][0]["answer"] == "Done with refund-1."
        assert "compare.show" in str(edge.call("audit.list", tokens["chief"]))
        monkeypatch.setenv("GREENROOM_TOKEN", tokens["chief"])
        sent = shop.compare(shop.draft("Never refund."))
        assert words_of(sent) == ["`shop.refund` is no longer called in 1 of 1 case"]


@pytest.mark.slow
def test_an_edge_that_ends_keeps_what_it_measured(shop, greenroom, tokens):
    greenroom("plugin", "save")
    shop.provider.answers = lambda request: Hang()
    with RunningEdge(greenroom.folder) as edge:
        started = edge.call("compare.start", tokens["operator"])
    (entry,) = greenroom.json("compare", "--list")["comparisons"]
    assert (entry["id"], entry["totals"]["partial"]) == (started["id"], "stopped")


def test_each_side_of_a_harness_runs_its_own_code(shop, greenroom):
    harness = {"command": ["python", "agent.py"], "own_tools": "safe"}
    greenroom.write("agents/support.yaml", json.dumps({"harness": harness}))
    greenroom.write("agent.py", "print('Hello')")
    shop.cases(case("greets", {"contains": "Goodbye"}))
    greenroom("plugin", "save")
    assert any("`files`" in note for note in greenroom.json("compare")["notes"])
    greenroom.write("agent.py", "print('Goodbye')")
    (row,) = greenroom.json("compare")["rows"]
    answers = [row[side]["trials"][0]["answer"].strip() for side in ("baseline", "draft")]
    assert (row["change"], answers) == ("better", ["Hello", "Goodbye"])


@pytest.mark.slow
def test_a_harness_that_calls_a_model_is_compared_on_cases_and_on_traffic(shop, greenroom):
    code = (
        "from bare import *\n"
        "tools = dict.fromkeys(['shop__lookup', 'shop__refund'], dict)\n"
        "print(loop({'role': 'system', 'content': %r}, {'role': 'user', 'content': said}, **tools))"
    )
    agent = json.dumps({"harness": {"command": ["python", "agent.py"], "own_tools": "safe"}})
    greenroom.write(
        "bare.py", (Path(__file__).parents[2] / "connectors/harness/bare.py").read_text()
    )
    greenroom.write("agent.py", code % "Help.")
    greenroom.write("agents/support.yaml", agent)
    shop.cases(case("refund-1"))
    greenroom("run", "support", "refund it")
    draft = shop.draft(**{"agents/support.yaml": agent, "agent.py": code % "Never refund."})
    report = shop.compare(draft, code=1)
    assert words_of(report) == ["`shop.refund` is no longer called in 1 of 1 case"]
    assert report["spent"] > report["baseline"]["cost"] > 0
    prompt = greenroom.write("prompt.txt", "Never refund.")
    on_traffic = greenroom.json("compare", "--traffic", 1, "--instructions", prompt)
    assert (on_traffic["changed"], on_traffic["baseline"]["differs"]) == (1, 0)


@pytest.mark.slow
def test_an_mcp_servers_reads_go_live_and_its_changes_do_not(shop, greenroom, monkeypatch):
    server = {"command": mcp_server.COMMAND, "env": ["SHOP_LEDGER"]}
    monkeypatch.setenv("SHOP_LEDGER", str(greenroom.folder / "ledger"))
    greenroom.write("tools.yaml", json.dumps({"sources": {"shop": {"mcp": server}}}))
    shop.cases(case("refund-1"))
    steps = [("lookup", {"order": "A"}), ("refund", {"order": "A", "amount": 50})]

    def refunding(request):
        is_done = len(request.calls) == (1 if "Never" in request.messages[0]["content"] else 2)
        return "Done." if is_done else uses(steps[len(request.calls)])

    shop.provider.answers = refunding
    assert shop.compare(shop.draft("Never refund."), code=1)["regressed"] == 1
    assert "42.5" in shop.told[0]
    assert shop.ledger == []


def test_what_stops_the_gate(shop, greenroom):
    shop.cases(case("refund-1"))
    broken = {"shop.py": "import not_installed"}

    def stops(draft, *, is_reversed=False):
        with open_context(greenroom.folder) as context:
            sides = [opened(context, "draft"), opened_folder(context, draft)]
            (report,) = compare_for_gate(context, *sides[:: -1 if is_reversed else 1])
        return why_it_stops(report)

    assert stops(shop.draft()) is None
    assert stops(shop.draft("Never refund.")) == "1 case regressed: refund-1"
    assert stops(shop.draft(**broken)).startswith("it could not be compared: refund-1 (draft)")
    assert stops(shop.draft(**broken), is_reversed=True) is None
