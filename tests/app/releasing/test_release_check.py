"""`release check`: what each check finds, and what blocks."""

import json
import shutil
import subprocess

import pytest

from tests.app.releasing.mutating import edit
from tests.app.releasing.shipping import ASK_BIG, JOBS, SAID, standing
from tests.app.revisions.release import commit
from tests.app.testing.desk import case
from tests.authoring.corpus.fixtures import SmallCorpus
from tests.runtime.shop import MODEL
from tests.support import chat


def test_with_no_store_it_seals_four_files_and_says_only_what_was_measured(ship, greenroom):
    head = commit(greenroom.folder)
    report = ship.report()
    assert report["summary"] == (
        "Passed on what was measured: 2 of 9 checks passed. Not measured: build, quality "
        "coverage, path coverage, lint, comparison, backtest and scorecard."
    )
    assert report["totals"] == {"passed": 2, "failed": 0, "errored": 0, "not_measured": 7}
    assert (report["provenance"]["commit"], report["subject"]["audit_head"]) == (head, None)
    assert not (greenroom.folder / ".greenroom").exists()
    assert ship.verify()["sealed"] == "not_measured"
    assert report["subject"]["revision"] == ship.save()
    if shutil.which("sha256sum"):
        words = ["sha256sum", "--strict", "-c", "release.json.sha256"]
        said = subprocess.run(words, cwd=ship.file.parent, capture_output=True, check=True)
        assert said.stdout.count(b": OK") == 3


@pytest.mark.parametrize(
    ("asked", "name"),
    [
        ({"quality_coverage": 1}, "quality_coverage"),
        ({"verified_coverage": 1}, "quality_coverage"),
        ({"path_coverage": 1}, "path_coverage"),
        ({"max_lint_warnings": 5}, "lint"),
        ({"compare": True}, "comparison"),
        ({"backtest": {"max_loosened": 0}}, "backtest"),
    ],
)
def test_a_threshold_that_cannot_be_measured_blocks(ship, asked, name):
    ship.cases()
    ship.asks(**asked)
    report = ship.report(code=1)
    assert (report["blocked_by"], report["totals"]["failed"]) == (["tests", name], 0)


def test_the_gates_minimums_hold_unless_the_release_says_otherwise(ship, greenroom):
    traces = ship.traces()
    measured = greenroom.json("coverage", traces)
    ship.asks({"quality_coverage": 90})
    check = ship.check("quality_coverage", traces, code=1)
    parts = {name: part["value"] for name, part in measured["parts"].items()}
    score = measured["score"]
    assert check["figures"] == pytest.approx({"jobs": 4, "score": score, "verified": score} | parts)
    ship.asks({"quality_coverage": 90}, quality_coverage=10)
    assert standing(ship.check("quality_coverage", "--from", traces)) == ("passed", False)


def test_a_profile_stands_in_for_jobs_and_only_passing_cases_verify(ship, greenroom):
    greenroom("coverage", "export", ship.traces())
    unproven = case("mails", "hi", {"calls": "shop.mail"}, agent="elsewhere")
    ship.cases(case("looks", "look", {"calls": "shop.lookup"}), unproven | {"from": {"job": "x"}})
    ship.asks(verified_coverage=30)
    report = ship.report(code=1)
    assert (report["subject"]["jobs_from"], report["blocked_by"]) == (
        "profile",
        ["quality_coverage"],
    )
    greenroom("test", "looks")
    measured = greenroom.json("coverage", "--profile", "evals/profile.json")
    assert report["checks"][3]["figures"]["verified"] == pytest.approx(measured["verified"])


def test_a_failing_case_a_flow_that_does_not_build_and_a_missed_branch_block(ship):
    ship.cases(case("wrong", SAID, {"contains": f"no {SAID} here"}))
    ship.policy({"id": "big", "match": "shop.refund", "action": "ask"})
    ship.flow(("refund", {"amount": 1, "too": "x"}))
    ship.asks(path_coverage=90)
    report = ship.report(code=1)
    assert report["blocked_by"] == ["build", "tests", "path_coverage"]
    assert report["checks"][2]["rows"][0]["failed_checks"] == ["contains"]
    assert "did you mean 'to'?" in report["checks"][1]["rows"][0]["errors"][0]["message"]


def test_files_that_are_not_valid_give_a_sealed_report_that_blocks(ship, greenroom):
    greenroom.write("plugin.yaml", "release: {quality_coverag: 60}")
    report = ship.report(code=1)
    assert (report["blocked_by"], report["totals"]["passed"]) == (["files"], 0)
    assert "did you mean 'quality_coverage'?" in json.dumps(report["checks"][0])
    assert ship.verify()["rows"] == "passed"


@pytest.fixture
def stale(ship, greenroom, provider):
    ship.agent(model=MODEL)
    ship.cases(case("greets", "hi", {"contains": "Hello"}))
    greenroom("test", "--record")
    ship.install()
    ship.agent(model=MODEL, instructions="Be brief.")
    provider.requests.clear()
    return ship


def test_a_stale_case_is_listed_and_never_passed(stale, provider):
    listed = {"check": "tests", "what": "greets", "why": "its recording is stale"}
    assert standing(stale.check("tests", code=1)) == ("not_measured", True)
    stale.asks({"allow_stale": True})
    report = stale.report()
    assert (standing(report["checks"][2]), listed in report["not_measured"]) == (
        ("not_measured", False),
        True,
    )
    assert report["notes"] == ["It asks less than its baseline: allow_stale."]
    assert not provider.requests


def test_a_model_is_called_only_when_asked_and_its_comparison_is_used_again(stale, provider):
    stale.asks({"compare": True})
    assert stale.report(code=1)["blocked_by"] == ["tests", "comparison"]
    assert not provider.requests
    live = stale.check("comparison", "--compare")
    assert live["summary"] == (
        "support: inconclusive, better on 0 and worse on 0 of 1 case, "
        "so a drop of up to 100 points could go unseen"
    )
    provider.requests.clear()
    assert stale.check("comparison") == live | {"live": False}
    assert not provider.requests
    stale.agent(model=MODEL, instructions="Be rude.")
    worse = stale.check("comparison", "--compare", code=1)
    assert (standing(worse), worse["figures"]["support.regressed"]) == (("failed", True), 1)


def test_a_draft_policy_is_linted_and_backtested_as_the_commands_do_it(ship, greenroom):
    greenroom.load(*JOBS)
    greenroom.write("policy.yaml", ASK_BIG.replace("]", ", {match: shop.refnd, action: ask}]"))
    ship.asks(policy="policy.yaml", max_lint_warnings=0, backtest={"max_changed": 20})
    report = ship.report(code=1)
    lint, backtest = report["checks"][5], report["checks"][7]
    assert (report["blocked_by"], lint["rows"][0]["code"]) == (["lint", "backtest"], "no-function")
    assert lint["rows"][0]["message"].startswith("the rule (")
    assert backtest["rows"] == [
        {"function": "shop.refund", "was": "ask", "now": "deny", "rule": "big", "jobs": 1}
    ]
    stored = greenroom.json("policy", "report", backtest["stored_as"])
    assert (stored["jobs"], [one["job"] for one in stored["changed"]]) == (4, ["job-big"])
    ship.asks(policy="policy.yaml", backtest={"max_changed": 25})
    ship.report()
    ship.asks(policy="gone.yaml")
    assert ship.report(code=1)["totals"]["errored"] == 2


def test_without_a_store_the_policy_in_force_is_a_file(ship, greenroom):
    words = (ship.traces(), "--policy", greenroom.write("new.yaml", "rules: []"))
    ship.asks(backtest={"max_loosened": 0})
    ship.report(*words)
    old = greenroom.write("old.yaml", ASK_BIG)
    assert ship.check("backtest", *words, "--present-policy", old, code=1)["figures"] == {
        "jobs": 4,
        "left_out": 0,
        "changed": 1,
        "loosened": 1,
    }


def test_a_scorecard_must_verify_and_hold(ship, greenroom):
    corpus, card = SmallCorpus(greenroom), greenroom.folder / "card/scorecard.json"
    corpus.add("open-ticket")
    corpus("scorecard", "--out", "card")
    ship.asks(scorecard="card/scorecard.json")
    assert standing(ship.check("scorecard")) == ("passed", False)
    corpus.add("denied-command", expected="pass", allowed_failure_codes=[])
    corpus("scorecard", "--out", "card", code=1)
    assert ship.check("scorecard", code=1)["figures"] == {"rows": 2, "passed": 1, "blocking": 1}
    edit(card, lambda report: report.update(passed=True))
    assert "passed: it says true" in ship.check("scorecard", code=1)["flaws"][-1]
    shutil.copytree(ship.file.parent, greenroom.folder / "other")
    assert ship.check("scorecard", "--scorecard", "other", code=1)["outcome"] == "errored"


def test_it_holds_no_content_no_job_no_secret_and_no_path_of_the_machine(
    ship, greenroom, monkeypatch
):
    monkeypatch.setenv("SHOP_TOKEN", "made-up-0000-token")
    greenroom.load(*JOBS)
    ship.cases(case("wrong", SAID, {"contains": f"no {SAID} here"}))
    policy = greenroom.folder / greenroom.write("made-up-0000-token.yaml", ASK_BIG)
    ship.report("--policy", policy, "--plugin", greenroom.folder, code=1)
    texts = [file.read_text() for file in ship.file.parent.iterdir()]
    greenroom.write("shop.py", "import os\nraise OSError(os.getcwd() + '/x', os.__file__)")
    assert ship.check("files", code=1)["outcome"] == "errored"
    texts += [file.read_text() for file in ship.file.parent.iterdir()]
    private = (SAID, "job-big", "made-up-0000", str(greenroom.folder), json.__path__[0][:-5])
    assert [one for one in private if one in "".join(texts)] == []


def test_names_stay_text_in_the_page_and_the_comment(ship, greenroom):
    name = "<img src=x> @all | ``` [a](b)"
    greenroom.load(chat((name, {}, "ok")))
    ship.asks(quality_coverage=99)
    ship.report("--policy", greenroom.write("<b>|`.yaml", ASK_BIG), code=1)
    assert "<img" not in ship.file.with_suffix(".html").read_text()
    comment = ship.file.with_suffix(".md").read_text()
    assert "````text\n" in comment
    assert "| `0 warnings on 1 rule of <b>\\|'.yaml, with no maximum set` |" in comment


def test_only_an_earlier_report_is_replaced_and_a_stored_one_is_given_back(ship, greenroom):
    greenroom.write("docs/release.md", "# How we release Greenroom.")
    assert "left alone" in greenroom("release", "check", "--out", "docs", code=2).stderr
    ship.save()
    assert "Sealed in .greenroom/release" in greenroom("release", "check").stdout
    (entry,) = greenroom.json("release", "list")["releases"]
    greenroom("release", "show", entry["id"], "--out", "out")
    for file in (greenroom.folder / ".greenroom/release").iterdir():
        assert file.read_bytes() == ship.file.with_name(file.name).read_bytes()


def test_through_an_edge_the_callers_files_meet_the_edges_jobs(
    ship, greenroom, tokens, edge, monkeypatch, tmp_path_factory
):
    greenroom.load(*JOBS)
    mine = tmp_path_factory.mktemp("checkout") / "shop"
    shutil.copytree(greenroom.folder, mine, ignore=shutil.ignore_patterns(".greenroom"))
    (mine / "plugin.yaml").write_text("release: {quality_coverage: 99, policy: new.yaml}")
    (mine / "new.yaml").write_text(ASK_BIG)
    head = commit(mine)
    monkeypatch.setenv("GREENROOM_URL", edge.url)
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["chief"])
    report = ship.report("--plugin", mine, code=1)
    assert (report["blocked_by"], report["provenance"]["commit"]) == (["quality_coverage"], head)
    assert report["checks"][7]["figures"]["changed"] == 1
    found = ship.verify()
    assert (found["sealed"], found["revision"]) == ("passed", "changed")
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["admin"])
    own = ship.check("backtest", "--revision", "draft", "--policy", mine / "new.yaml")
    assert own["summary"] == "a backtest needs the `content` permission"
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["viewer"])
    assert ship.verify()["sealed"] == "not_measured"
    assert "admin role" in greenroom("release", "check", code=2).stderr


def test_the_demo_is_blocked_until_its_cases_are_recorded(greenroom):
    greenroom("demo", ".")
    assert greenroom.json("release", "check", code=1)["blocked_by"] == ["tests"]
    greenroom("test", "--record", "--stale")
    assert greenroom("release", "check").stdout.startswith("Passed on what was measured.")


def test_a_case_that_passes_on_another_request_s_recorded_result_is_named(ship, greenroom):
    flow = "steps: [{id: look, tool: shop.lookup, with: {order: A}}]"
    greenroom.write("flows/look.yaml", flow)
    ship.cases({"id": "looks", "flow": "look", "input": {}, "checks": [{"calls": "shop.lookup"}]})
    greenroom("test", "--record")
    assert ship.check("tests")["notes"] == []
    ship.edit("flows/look.yaml", "order: A", "order: B")
    (note,) = ship.check("tests")["notes"]
    assert "went otherwise than the recorded job: looks." in note
