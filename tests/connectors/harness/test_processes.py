"""What a harness is handed, and how it ends."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import EXECUTABLE
from tests.connectors.harness.conftest import until
from tests.provider import KEY, calls

# It starts a child in its own process group, and one that leaves the group.
WITH_CHILDREN = """
import subprocess, time
children = [
    subprocess.Popen(["sleep", "300"], start_new_session=leaves) for leaves in (False, True)
]
with open("pids.new", "w") as file:
    json.dump([os.getpid(), *(child.pid for child in children)], file)
os.rename("pids.new", "pids.json")
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def alive(stand):
    pids = json.loads((stand.folder / "pids.json").read_text())
    return [pid for pid in pids if Path(f"/proc/{pid}").exists()]


@on_linux
@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("time.sleep(300)", "the harness did not end within 5s, and was stopped; `timeout` under"),
        ("raise KeyError('order')", "the harness exited with code 1:\nTraceback"),
        ("os.kill(os.getpid(), 11)", "the harness was killed by SIGSEGV"),
        ("while True: print('x' * 9999)", "the harness wrote more than 16 MB, a quarter of"),
        ("while True: sys.stderr.write('x' * 9999)", "the harness wrote more than 16 MB"),
        ("pass", "the harness gave no answer"),
    ],
)
def test_a_harness_that_goes_wrong_fails_clearly_and_leaves_no_process(stand, code, error):
    stand.script(WITH_CHILDREN + code, {"timeout": "5s" if "sleep" in code else "2m"})

    job = stand.run(code=1)

    assert (job["status"], job["error"][: len(error)]) == ("failed", error)
    assert alive(stand) == []


@on_linux
def test_children_that_outlive_a_good_answer_are_ended(stand):
    stand.script(WITH_CHILDREN + "print('Done')")

    assert stand.run()["answer"] == "Done"
    assert alive(stand) == []


@on_linux
@pytest.mark.parametrize("way", ["cancel", signal.SIGINT, signal.SIGKILL])
def test_a_session_that_is_cut_short_ends_and_is_never_run_again(stand, way):
    stand.script("open('runs.log', 'a').write('once')" + WITH_CHILDREN + "time.sleep(300)")
    with subprocess.Popen([EXECUTABLE, "run", "own", "Go"], stderr=subprocess.PIPE) as running:
        try:
            until((stand.folder / "pids.json").exists)
            job = stand.json("job", "list")["jobs"][0]["id"]
            stand("job", "cancel", job) if way == "cancel" else running.send_signal(way)
            said = running.communicate(timeout=90)[1].decode()
        finally:
            running.kill()
    until(lambda: not alive(stand))

    assert "job resume" not in said
    assert way != signal.SIGINT or f"job show {job}" in said
    if way == signal.SIGKILL:
        stand("job", "resume", job, code=1)
    shown = stand.json("job", "show", job)
    assert shown["status"] == ("cancelled" if way == "cancel" else "failed")
    assert way == "cancel" or "a session cannot be resumed" in shown["error"]
    assert (stand.folder / "runs.log").read_text() == "once"


def test_it_gets_settings_a_token_for_a_key_and_the_credentials_that_it_lists(stand, monkeypatch):
    passed = {"SHOP_URL": "https://shop.example.org", "MAX_TOKENS": "200", "SHOP_KEY": "listed"}
    withheld = {
        "OTHER_SECRET": "not for it",
        "GROQ_API_KEY": "another",
        "DATABASE_URL": "postgresql://kim:hunter2@db.example.org/shop",
        "SETTINGS": json.dumps({"openai": KEY}),
        "OTEL_SERVICE_NAME": "shop",
        "GREENROOM_MAX_IDLE_SECONDS": "300",
    }
    for name, value in (passed | withheld).items():
        monkeypatch.setenv(name, value)
    stand.script(
        "json.dump(dict(os.environ), open('got.json', 'w')); print(1)", {"env": "SHOP_KEY"}
    )
    with stand.provider([]):
        stand.run()

    got = json.loads((stand.folder / "got.json").read_text())
    assert KEY not in json.dumps(got)
    assert {name: got[name] for name in passed | withheld if name in got} == passed
    assert got["OPENAI_API_KEY"] == got["ANTHROPIC_API_KEY"] == got["GREENROOM_SESSION_TOKEN"]
    assert got["OPENAI_BASE_URL"] == got["OPENAI_API_BASE"] == got["ANTHROPIC_BASE_URL"] + "/v1"


def test_a_credential_that_it_misses_is_named_with_its_fix(stand, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "unlisted")
    stand.script("print(os.environ['SHOP_KEY'])")
    stand.case({"contains": "unlisted"})

    tested = stand.tested("--record", code=2)

    assert tested["outcome"] == "errored"
    assert "SHOP_KEY is set, but was kept from the harness; list it in `env`" in tested["message"]


def test_python_is_greenrooms_own_unless_path_has_an_environment(stand, monkeypatch):
    stand.script("print(sys.executable)")
    stand.write("other/bin/python", "#!/bin/sh\necho the other one\n")
    (stand.folder / "other/bin/python").chmod(0o755)
    monkeypatch.setenv("PATH", f"{stand.folder / 'other/bin'}{os.pathsep}{os.defpath}")

    assert stand.run()["answer"] == sys.executable
    stand.write("other/pyvenv.cfg", "")
    assert stand.run()["answer"] == "the other one"


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_function_gets_the_history_and_a_fresh_thread_id(stand, kind):
    stand.write("app/__init__.py", "")
    stand.write("app/words.py", "SEEN = 'seen'")
    stand.write(
        "app/main.py",
        f"from .words import SEEN\n{kind} answer(given, history, thread_id):\n"
        "    print('this is no answer')\n"
        "    print(thread_id, file=open('threads.log', 'a'))\n"
        "    return {SEEN: [*history, given]}\n",
    )
    stand.agent({"python": "app/main.py:answer"})
    call = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": '{"n": 1}'}}
    history = [
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "found", "tool_call_id": "c1"},
    ]
    stand.case({"equals": {"seen": [*history, {"id": 7}]}}, history=history, input={"id": 7})

    assert stand.tested("--live", "--repeat", "2")["outcome"] == "passed"
    assert len(set((stand.folder / "threads.log").read_text().split())) == 2


def test_a_conversation_hands_on_what_was_asked_done_and_said(stand):
    stand.script(
        """
        history = json.load(open(os.environ["GREENROOM_HISTORY_FILE"]))
        print(loop(*history, f"The customer says: {said}", find=lambda: "A-1"))
        """
    )
    with stand.provider([calls(("find", {})), "It is A-1.", "Welcome."]) as provider:
        stand.run("--conversation", "talk", said="Which?")
        stand.run("--conversation", "talk", said="Thanks")

    assert [(one["role"], one["content"]) for one in provider.requests[2].messages] == [
        ("user", "Which?"),
        ("assistant", None),
        ("tool", "A-1"),
        ("assistant", "It is A-1."),
        ("user", "The customer says: Thanks"),
    ]


def test_a_functions_exception_names_its_place(stand):
    stand.write("own.py", "def answer(given):\n    return {}[given]\n")
    stand.agent({"python": "own.py:answer"})

    error = stand.run(said="A-1", code=1)["error"].splitlines()

    assert error[1].strip() == 'File "own.py", line 2, in answer'
    assert error[-1] == "KeyError: 'A-1'"


@pytest.mark.parametrize(
    ("harness", "said"),
    [
        ({"command": ["no-such-program"]}, "the program 'no-such-program' was not found"),
        ({"command": ["./notes.txt"]}, "cannot be started: it is not executable"),
        ({"command": ["python", "-c", "import not_here"]}, "No module named 'not_here'"),
        ({"url": "AGENT_URL"}, "the agent 'own' needs the environment variable AGENT_URL"),
    ],
)
def test_a_harness_that_cannot_start_is_errored_and_never_failed(stand, harness, said):
    stand.write("notes.txt", "")
    stand.agent(harness)
    stand.case({"never_calls": "refund"})

    result = stand.tested("--live", code=2)

    assert result["outcome"] == "errored"
    assert said in result["message"]


def test_an_endpoint_gets_its_headers_and_its_failure_is_the_jobs(stand, monkeypatch):
    monkeypatch.setenv("AGENT_KEY", "the-key-of-the-agent-1")

    def answer(handed):
        raise ValueError(f"{handed['headers']['x-key']} is too old")

    stand.endpoint(answer, {"headers": {"X-Key": "AGENT_KEY"}})

    assert stand.run(code=1)["error"] == (
        'the harness answered 500: {"error": "ValueError: [redacted:AGENT_KEY] is too old"}'
    )


def test_an_answer_is_held_to_the_output_schema(stand):
    stand.script("print(said)", output={"type": "object", "required": ["total"]})

    assert stand.json("run", "own", '{"total": 3}')["answer"] == {"total": 3}
    assert "does not fit the output schema" in stand.run(said="{}", code=1)["error"]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("harness: {}", "own.yaml:1: the harness does not say how it is started"),
        ("harness: {command: python agent.py}", "write [python, agent.py]; no shell reads it"),
        ("harness: {command: [a], url: 'http://b'}", "the harness has 'command' and 'url'"),
        ("harness: {command: [a]}\nmodel: a:b", "own.yaml:2: 'model' does not go with 'harness'"),
        ("harness: {python: own.py}", "write FILE:FUNCTION"),
        ("harness: {python: 'own.py:anwser'}", "has no function 'anwser'; did you mean 'answer'?"),
        ("harness: {python: 'gone.py:answer'}", "own.yaml:1: there is no file 'gone.py'"),
        ("harness: {command: [a], files: [prompts]}", "'prompts' holds no text"),
        ("harness: {command: [a], files: [../x]}", "'../x' is not in the plugin's folder"),
        ("harness: {command: [a], env: [OPENAI_API_KEY]}", "is set for the harness, to reach"),
        ("harness: {command: [a], own_tools: true}", "safe"),
    ],
)
def test_a_mistake_in_the_file_is_named_with_its_place(stand, written, said):
    stand.write("own.py", "def answer(given): ...")
    stand.write("agents/own.yaml", written)

    assert said in " ".join(stand("run", "own", "Go", code=2).stderr.split())


def test_a_crash_passes_no_check(stand):
    stand.script("sys.exit(3)")
    stand.case({"never_calls": "refund"})

    assert stand.tested("--live", code=1)["outcome"] == "failed"
