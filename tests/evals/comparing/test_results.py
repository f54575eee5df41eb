import gzip
import json
import random

import pytest

from tests.support import chat, jsonl

BASE = "case,score\na,1\nb,1\nc,0\n"


def totals(report):
    return tuple(report[key] for key in ("cases", "better", "worse", "p_value", "verdict"))


@pytest.fixture
def compare(greenroom):
    def run(base, draft, *words, code=0):
        files = greenroom.write("base", base), greenroom.write("draft", draft)
        result = greenroom("compare", "--results", *files, "--json", *words, code=code)
        return result.stderr if code == 2 else json.loads(result.stdout)

    return run


@pytest.mark.parametrize(
    ("domain", "expected"),
    [
        ("telecom", (40, 12, 0, 0.00048828125, "better")),
        ("airline", (20, 6, 3, 0.5078125, "inconclusive")),
    ],
)
def test_a_fine_tuned_model_against_its_base(greenroom, shared, domain, expected):
    files = (shared / f"data/traces/tau2-bench/gpt-4.1-{m}{domain}.json" for m in ("", "sft-"))
    assert totals(greenroom.json("compare", "--results", *files)) == expected
    assert list(greenroom.folder.iterdir()) == []


def test_a_run_against_itself_gives_the_published_pass_k(greenroom, airline):
    report = greenroom.json("compare", "--results", airline, airline)
    assert totals(report) == (50, 0, 0, 1, "same")
    for side in ("baseline", "draft"):
        assert report[side]["pass_k"] == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)


def test_two_trials_of_one_file_however_they_are_told_apart(greenroom, compare, airline):
    runs = [run for run in json.loads(airline.read_text()) if run["trial"] < 2]
    random.Random(1).shuffle(runs)
    split = compare(*(json.dumps([r for r in runs if r["trial"] == trial]) for trial in (0, 1)))
    chosen = compare(json.dumps(runs), json.dumps(runs), "--trials", 0, 1)
    assert totals(split) == totals(chosen) == (50, 10, 9, 1, "inconclusive")
    assert split["interval"] == chosen["interval"]


@pytest.mark.parametrize(
    "draft",
    [
        "case,score\na,1\nb,0\nc,0\n",
        "\ufeffResults of May\r\n\r\nTask ID;Reward\r\nc;0,0\r\nb;0,0\r\na;1,0\r\nTotal;1\r\n",
        "test\tpassed\na\tTRUE\nb\tFALSE\nc\tno\n".encode("utf-16"),
        "id,answer,result\na,Yes,pass\nb,No,FAIL\nc,No,failed\n",
        gzip.compress(b"case,score\na,100%\nb,0%\nc,0%\n"),
        jsonl(*({"case": case, "score": case == "a"} for case in "abc")),
        json.dumps({"model": "m", "results": [{"id": c, "score": int(c == "a")} for c in "abc"]}),
        json.dumps({"a": 1, "b": [0, 0], "c": 0}),
        jsonl(*(chat("look", case=case, score=int(case == "a")) for case in "abc")),
        "job,case,tool,score\n1,a,look,1\n1,a,pay,1\n2,b,look,0\n3,c,look,0\n",
    ],
    ids=range(10),
)
def test_scores_as_people_keep_them(compare, draft):
    report = compare(BASE, draft)
    assert (totals(report), report["not_measured"]) == ((3, 0, 1, 1, "inconclusive"), 0)


def test_worse_exits_with_1(compare):
    sides = ("case,score\n" + "".join(f"{n},{score}\n" for n in range(6)) for score in (1, 0))
    assert totals(compare(*sides, code=1)) == (6, 0, 6, 0.03125, "worse")


def test_a_folder_is_repeats_and_a_pipe_is_a_file(greenroom):
    greenroom.write("runs/first.csv", BASE)
    greenroom.write("runs/second.csv", "case,score\na,1\nb,0\nc,0\n")
    report = greenroom.json("compare", "--results", "runs", "-", input=BASE)
    assert report["baseline"]["pass_k"] == pytest.approx([1 / 2, 1 / 3])
    report = greenroom.json("compare", "--results", "runs", "runs", "--trials", 1, 0)
    assert (report["better"], report["worse"]) == (1, 0)


def test_the_output_of_a_test_run(greenroom, compare):
    def tested(answer, code):
        agent = {"model": "scripted", "script": [{"turns": [{"say": answer}]}]}
        greenroom.write("agents/a.yaml", json.dumps(agent))
        return greenroom("test", "--json", "--live", "--repeat", 6, code=code).stdout

    greenroom.cases(*({"input": "Hi", "checks": [{"contains": word}]} for word in ("Good", "day")))
    before, after = tested("Good day", 0), tested("Good night", 1)
    report = compare(before, after, code=1)
    assert (report["cases"], report["regressed_cases"]) == (2, ["case-1"])
    stale = compare(before, after.replace('"outcome": "failed"', '"outcome": "stale"'))
    assert (stale["cases"], stale["draft_left_out"]) == (1, 1)


def test_a_case_that_the_draft_lacks_rules_out_the_same(compare):
    rows = ["case,score", *(f"{n},1" for n in range(40))]
    whole, short = "\n".join(rows), "\n".join(rows[:-1])
    assert compare(short, whole)["verdict"] == "same"
    for draft in (short, f"{short}\n39,", f"{short}\n39,error"):
        report = compare(whole, draft)
        assert (report["verdict"], report["draft_left_out"]) == ("inconclusive", 1)


def test_graded_scores(compare):
    sides = "case,score\na,2\nb,5\n", "case,score\na,4\nb,5\n"
    assert "base: line 2: the score 2 is not from 0 to 1" in compare(*sides, code=2)
    report = compare(*sides, "--scale", "1:5")
    assert (report["difference"], report["draft"]["pass_k"]) == (0.25, None)
    assert compare(*sides, "--scale", "1:5", "--pass-at", 4)["baseline"]["pass_k"] == [0.5]
    assert compare(*sides, "--scale", "5:1")["direction"] == "worse"


def test_runs_with_no_case_are_paired_by_id_or_request(compare):
    def runs(*scores, **fields):
        made = (chat(request=f"Q{n}", score=score, **fields) for n, score in enumerate(scores))
        return jsonl(*made)

    report = compare(runs(0, 1), runs(1, 1, answer="Other."))
    assert (report["cases"], report["better"]) == (2, 1)
    assert "first request" in report["notes"][0]
    named = (jsonl(chat(id="q", request=f"Worded {n}", score=n)) for n in (0, 1))
    assert compare(*named)["better"] == 1
    assert "give each run a `case`" in compare(runs(1), jsonl(chat(score=1)), code=2)


def test_a_copy_counts_once_but_runs_that_went_alike_all_count(compare):
    passed, failed = chat(case="a", score=1), chat(case="a", score=0)
    assert compare(BASE, jsonl(passed, passed, failed))["draft"]["runs"] == 3
    copied = [{**passed, "id": "r1"}, {**passed, "id": "r1"}, {**failed, "id": "r2"}]
    assert compare(BASE, jsonl(*copied))["draft"]["runs"] == 2


@pytest.mark.parametrize(
    ("draft", "words", "said"),
    [
        ("case,score\na,good\n", [], "draft: line 2: 'good' is not a number"),
        ("case,score\n,1\n", [], "draft: line 2: it names no case"),
        ("case,points\na,1\n", [], "--column score=NAME"),
        ("case,score\nx,1\n", [], "no case is on both sides"),
        ("case,score\na,\n", [], "none of its runs has a score"),
        ('{"case": "a", "score": 1}\n{"case": "b", "sc', [], "draft: line 2"),
        (jsonl(chat(case="a", score=1), {"messages": 3}), [], "draft: line 2"),
        ("", [], "it holds no records"),
        (b"%PDF-1.7\0\0", [], "a PDF document"),
        (BASE, ["--trials", "0", "2"], "it has no trial '2'"),
        (BASE, ["--scale", "high"], "--scale is 'high'"),
        (BASE, ["--repeat", "3"], "--repeat has no use"),
    ],
    ids=range(12),
)
def test_what_cannot_be_compared_is_named(compare, draft, words, said):
    assert said in compare(BASE, draft, *words, code=2)


def test_a_cases_name_stays_text_in_markdown(greenroom):
    greenroom.write("a.json", json.dumps({"``` @all <b>": 1}))
    greenroom.write("b.json", json.dumps({"``` @all <b>": 0}))
    text = greenroom("compare", "--results", "a.json", "b.json", "--markdown", "-").stdout
    assert "````text\nworse      ``` @all <b>: 1 of 1 → 0 of 1\n````" in text


def test_scored_spans_are_paired_by_their_request(compare):
    def export(side, *scores):
        traces = (
            {
                "id": f"{side}-{n}",
                "timestamp": "2026-03-01T09:00:00Z",
                "scores": [{"name": "correct", "value": score}],
                "observations": [
                    {
                        "id": f"{side}-{n}-model",
                        "traceId": f"{side}-{n}",
                        "type": "GENERATION",
                        "startTime": "2026-03-01T09:00:00Z",
                        "input": [{"role": "user", "content": f"Question {n}"}],
                        "output": {"role": "assistant", "content": "Answer"},
                    }
                ],
            }
            for n, score in enumerate(scores)
        )
        return jsonl(*traces)

    assert totals(compare(export("a", 0, 0, 1), export("b", 1, 1, 1)))[:3] == (3, 2, 0)
