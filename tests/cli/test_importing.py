import gzip
import json
import os
import pty
import signal
import subprocess
import time

import pytest

from tests.command import EXECUTABLE
from tests.support import chat, jsonl


def span(number, parent=None, trace="ab" * 16, **attributes):
    return {
        "traceId": trace,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": "span",
        "startTimeUnixNano": str(1_700_000_000 * 10**9 + number),
        "attributes": [
            {"key": key.replace("__", "."), "value": {"stringValue": value}}
            for key, value in attributes.items()
        ],
    }


def tool_span(number, name, **more):
    operation = {"gen_ai__operation__name": "execute_tool", "gen_ai__tool__name": name}
    return span(number, parent=1, **operation, **more)


def request(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def counts(result):
    return {key: result[key] for key in ("imported", "updated", "duplicates") if result[key]}


def paths(greenroom):
    return [job["path"] for job in greenroom.json("job", "list", "--limit", 0)["jobs"]]


def test_importing_twice_changes_nothing(greenroom):
    records = [chat("a"), chat("b", id="named"), request(tool_span(2, "c"))]
    assert counts(greenroom.load(*records)) == {"imported": 3}
    before = greenroom.json("coverage")
    assert counts(greenroom.load(*records)) == {"duplicates": 3}
    assert greenroom.json("coverage") == before
    assert (greenroom.folder / ".greenroom/.gitignore").read_text() == "*\n"


def test_more_spans_of_a_known_trace_complete_its_job(greenroom):
    first = greenroom.load(request(span(1, http__method="POST", session__id="c")))
    assert (counts(first), first["not_jobs"]) == ({}, 1)
    assert counts(greenroom.load(request(tool_span(3, "refund")))) == {"imported": 1}
    assert counts(greenroom.load(request(tool_span(2, "lookup")))) == {"updated": 1}
    (job,) = greenroom.json("job", "list")["jobs"]
    assert (job["path"], job["conversation"]) == (["lookup", "refund"], "c")
    assert [p["tools"] for p in greenroom.json("coverage")["untested_paths"]] == [
        ["lookup", "refund"]
    ]


def test_a_log_that_went_on_or_was_scored_updates_its_job(greenroom):
    short = chat("a", id="one")
    longer = {"id": "one", "messages": short["messages"] + chat("b")["messages"]}
    greenroom.load(short)
    assert counts(greenroom.load(longer, {**longer, "score": 0}, short, longer)) == {
        "updated": 2,
        "duplicates": 2,
    }
    job = greenroom.json("job", "show", "one")
    assert (job["path"], job["score"]) == (["a", "b"], 0)


def test_another_job_under_a_taken_id_is_named_and_replaces_nothing(greenroom):
    file = greenroom.write("t.jsonl", jsonl(chat("a", id=1), chat("b", id=1)))
    (skipped,) = greenroom.json("import", file, code=1)["skipped"]
    assert (skipped["file"], skipped["where"]) == ("t.jsonl", "line 2")
    assert "belongs to another job" in skipped["reason"]
    assert paths(greenroom) == [["a"]]


def test_a_bad_record_is_named_and_the_rest_is_imported(greenroom):
    file = greenroom.write("t.jsonl", jsonl(chat("a")) + b'{"messages": [\n' + jsonl(chat("b")))
    result = greenroom("import", file, code=1)
    assert result.stderr.startswith("skipped: t.jsonl: line 2: it is not valid JSON")
    assert paths(greenroom) == [["a"], ["b"]]


@pytest.mark.parametrize("content", [b"", b"name,age\n", b'{"rows": []}', b"\x89PNG\r\n\x1a\n\0"])
def test_a_file_with_no_traces_exits_with_2_and_makes_no_store(greenroom, content):
    result = greenroom.json("import", greenroom.write("t.json", content), code=2)
    assert [one["file"] for one in result["skipped"]] == ["t.json"]
    assert "error: t.json" in greenroom("coverage", "t.json", code=2).stderr
    assert not (greenroom.folder / ".greenroom").exists()


def test_a_missing_file_is_refused_before_anything_is_read(greenroom):
    greenroom.write("traces.jsonl", jsonl(chat("a")))
    result = greenroom("import", "traces.jsonl", "trace.jsonl", code=2)
    assert (
        result.stderr
        == "error: trace.jsonl: no such file or folder; did you mean 'traces.jsonl'?\n"
    )
    assert paths(greenroom) == []


def test_folders_gzip_and_standard_input_are_read(greenroom):
    greenroom.write("logs/a.jsonl", jsonl(chat("a")))
    greenroom.write("logs/old/b.jsonl.gz", gzip.compress(jsonl(chat("b"))))
    greenroom.write("logs/README.md", "Our logs")
    result = greenroom.json("import", "logs", "-", input=jsonl(chat("c")))
    assert paths(greenroom) == [["a"], ["b"], ["c"]]
    assert "README.md" in result["warnings"][0]


def test_a_cut_off_archive_gives_the_records_that_it_holds(greenroom):
    archive = gzip.compress(jsonl(*(chat(f"f{n}") for n in range(50))))
    result = greenroom.json("import", greenroom.write("t.gz", archive[:-20]), code=1)
    assert 40 < result["imported"] < 50


def test_half_a_surrogate_pair_does_not_stop_a_job(greenroom):
    greenroom.load(chat(request="cut \ud83d"), request(tool_span(2, "look\ud83d")))
    jobs = greenroom.json("job", "list")["jobs"]
    assert (jobs[0]["request"], jobs[1]["path"]) == ("cut \ufffd", ["look\ufffd"])


def test_the_agent_can_be_named_at_import_and_the_name_stays(greenroom):
    greenroom.load(chat("a"), request(tool_span(2, "b")))
    assert counts(greenroom.json("import", "traces.jsonl", "--agent", "desk")) == {"updated": 2}
    assert counts(greenroom.json("import", "traces.jsonl")) == {"duplicates": 2}
    assert greenroom.json("job", "list", "--agent", "desk")["total"] == 2


def test_a_limit_is_a_setting_that_its_refusal_names(greenroom, monkeypatch):
    file = greenroom.write("t.jsonl", jsonl(chat("a"), chat("a", "b")))
    monkeypatch.setenv("GREENROOM_MAX_STEPS", "3")
    (skipped,) = greenroom.json("import", file, code=1)["skipped"]
    assert skipped["reason"] == "it has more than 3 steps; GREENROOM_MAX_STEPS raises that"
    monkeypatch.setenv("GREENROOM_MAX_STEPS", "many")
    assert "GREENROOM_MAX_STEPS is 'many'" in greenroom("import", file, code=2).stderr


def test_tenants_and_database_urls_keep_jobs_apart(greenroom, monkeypatch):
    file = greenroom.write("t.jsonl", jsonl(chat("a")))
    greenroom("--tenant", "blue", "import", file)
    assert (paths(greenroom), greenroom.json("job", "list", "--tenant", "blue")["total"]) == ([], 1)
    greenroom("import", file, "--tenant", "../red", code=2)
    monkeypatch.setenv("GREENROOM_DB", "sqlite:///elsewhere/jobs.db")
    greenroom("import", file)
    assert paths(greenroom) == [["a"]]
    assert (greenroom.folder / "elsewhere/jobs.db").exists()


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_import_leaves_no_half_job(greenroom, stop):
    chats = jsonl(*(chat("a", "b", id=number) for number in range(6000)))
    half, rest = jsonl(request(tool_span(2, "a"))), jsonl(request(tool_span(3, "b")))
    command = [EXECUTABLE, "import", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(half + chats)
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while not greenroom.json("job", "list")["total"] and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(stop)
        process.wait()
        assert b"Traceback" not in process.stderr.read()
    left = paths(greenroom)
    assert 0 < len(left) < 6000
    assert set(map(tuple, left)) == {("a", "b")}
    assert greenroom.json("coverage")["jobs"] == len(left)
    again = greenroom.json("import", greenroom.write("all.jsonl", half + chats + rest))
    assert counts(again) == {"imported": 6001 - len(left), "duplicates": len(left)}


@pytest.mark.slow
def test_imports_at_once_into_a_new_store_lose_nothing(greenroom):
    files = [
        greenroom.write(
            f"{n}.jsonl", jsonl(*(chat("a", id=i, conversation=i % 5) for i in range(n, 60)))
        )
        for n in (0, 10, 20)
    ]
    runs = [
        subprocess.Popen([EXECUTABLE, "import", f, "--json"], stdout=subprocess.PIPE) for f in files
    ]
    assert sum(json.loads(run.communicate()[0])["imported"] for run in runs) == 60
    report = greenroom.json("coverage")
    assert (report["jobs"], report["traces"]) == (5, 60)


def test_a_terminal_sees_a_progress_bar_on_standard_error(greenroom):
    file = greenroom.write("t.jsonl", jsonl(chat("a")))
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    command = [EXECUTABLE, "import", file, "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=environment)
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert b"Reading traces" in shown
    assert json.loads(done.stdout)["imported"] == 1


def test_calls_that_a_chat_log_holds_in_an_unknown_form_are_warned_of(greenroom):
    reply = {"role": "assistant", "content": "Done.", "tools_used": [{"name": "refund"}]}
    result = greenroom.load({"messages": [{"role": "user", "content": "Refund it"}, reply]})
    (warning,) = result["warnings"]
    assert "tools_used" in warning
