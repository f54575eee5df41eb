"""From a trace to an agent file, and on to a test that can go red."""

import json
import shutil

import pytest
import yaml

from tests.provider import Provider, Reply, Use
from tests.support import chat, records_of

REFUND = ("refund", {"order": "A-1", "amount": 40})
TAU, TAU2 = "tau-bench/gpt-4o-airline.json", "tau2-bench/gpt-4.1-airline.json"
pytestmark = pytest.mark.usefixtures("no_keys")


def told(*calls, instructions="Be brief.\nAsk first.", **fields):
    record = chat(*calls, **fields)
    record["messages"].insert(0, {"role": "system", "content": instructions})
    return record


def offered(name, **properties):
    schema = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def read(greenroom, file):
    return yaml.safe_load((greenroom.folder / file).read_text())


def outcomes(greenroom, *words, code=0):
    return {case["outcome"] for case in greenroom.json("test", *words, code=code)["cases"]}


@pytest.mark.slow
@pytest.mark.parametrize("file", [TAU, TAU2])
@pytest.mark.parametrize("is_worked", [False, True], ids=["empty", "worked"])
@pytest.mark.parametrize("keeps_first", [False, True], ids=["agent-first", "keep-first"])
def test_an_airline_job_passes_goes_stale_and_catches_one_more_change(
    greenroom, shared, monkeypatch, file, is_worked, keeps_first
):
    if is_worked:
        for one in (shared / "worked/airline").glob("*.yaml"):
            shutil.copyfile(one, greenroom.folder / one.name)
    traces = shared / "data/traces" / file
    greenroom("import", traces)
    jobs = (record.job for record in records_of(traces))
    job = next(one.id for one in jobs if one.score == 1 and "cancel_reservation" in one.path)
    steps = [("agent", "from-job", job), ("keep", job, "--yes")]
    done = {words[0]: greenroom.json(*words) for words in steps[:: -1 if keeps_first else 1]}
    assert done["keep"]["label"] == "unverified"
    assert outcomes(greenroom) == {"passed"}

    agent = greenroom.folder / done["agent"]["files"][0]
    text = agent.read_text()
    sentence = "You should deny user requests that are against this policy."
    agent.write_text(text.replace(sentence, ""))
    assert outcomes(greenroom, code=1) == {"stale"}
    assert f"- {sentence}" in greenroom("test", code=1).stdout
    agent.write_text(text)

    case, recording = done["keep"]["cases"][-1], done["keep"]["files"][-1]
    replies = json.loads((greenroom.folder / recording).read_text())["replies"]
    made = [Use(call["function"], call["args"]) for r in replies for call in r.get("calls", [])]
    extra = Use("cancel_reservation", {"reservation_id": "ZZZ999"})
    with Provider([Reply(calls=made), "Done.", Reply(calls=[*made, extra]), "Done."]) as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        assert outcomes(greenroom, case, "--live") == {"passed"}
        (failed,) = greenroom.json("test", case, "--live", code=1)["cases"]
    (check,) = [one for one in failed["checks"] if one["outcome"] == "failed"]
    (added,) = [line for line in check["diff"] if not line.startswith("  ")]
    assert check["check"] == "no_other_changes"
    assert added.startswith("+ cancel_reservation")
    assert "ZZZ999" in added


def test_schemas_are_inferred_from_all_the_agents_jobs(greenroom):
    greenroom.load(
        told(REFUND, id="a", agent="Order desk"),
        told(("refund", {"amount": "all"}), *["get_order"] * 30, id="b", agent="Order desk"),
        told("wipe", id="c", agent="other"),
    )
    written = greenroom.json("agent", "from-job", "a")
    assert written["files"] == ["agents/Order-desk.yaml", "Order-desk.tools.json", "tools.yaml"]
    assert (written["model_is_guessed"], written["inferred"]) == (True, ["get_order", "refund"])
    assert read(greenroom, written["files"][0]) == {
        "model": "openai-chat:gpt-4o",
        "tools": ["get_order", "refund"],
        "loop": {"turns": 64, "repeats": 60},
        "instructions": "Be brief.\nAsk first.",
    }
    assert read(greenroom, written["files"][1])["tools"][1]["parameters"]["properties"] == {
        "amount": {"type": ["number", "string"]},
        "order": {"type": "string"},
    }
    greenroom("keep", "b", "--yes", "--as-recorded")
    assert outcomes(greenroom) == {"passed"}


@pytest.mark.parametrize(
    "tools",
    [
        "# ours\n",
        "functions: # ours\n  refund: {class: write}",
        "sources: # ours\r\nfunctions: {}\r\n",
        "sources: {} # ours\n",
        "{functions: {refund: {class: write}}} # ours\n",
    ],
)
def test_the_source_joins_tools_yaml_with_its_comments(greenroom, tools):
    greenroom.write("tools.yaml", tools)
    greenroom.load(told(REFUND, id="j"))
    greenroom("agent", "from-job", "j")
    assert "# ours" in (greenroom.folder / "tools.yaml").read_text()
    assert [row["name"] for row in greenroom.json("catalog")["functions"]] == ["refund"]


def test_a_sources_functions_are_reused_and_no_file_is_overwritten(greenroom):
    greenroom.write("tools.yaml", "sources:\n  shop: {listing: shop.json}\n")
    greenroom.write("shop.json", json.dumps([offered("refund")]))
    greenroom.load(told(REFUND, id="j", tools=[offered("refund"), offered("note")]))
    written = greenroom.json("agent", "from-job", "j", "--model", "anthropic:claude-sonnet-5-5")
    assert (written["functions"], written["reused"]) == (["shop.refund", "note"], ["shop.refund"])
    assert "already exists" in greenroom("agent", "from-job", "j", code=2).stderr
    assert "--name x" in greenroom("agent", "from-job", "j", "--name", "../x", code=2).stderr
    greenroom("keep", "j", "--yes")
    assert outcomes(greenroom) == {"passed"}


def test_two_sources_cannot_have_one_function(greenroom):
    greenroom.write("a.json", json.dumps([offered("refund")]))
    bare = "{listing: a.json, prefix: false}"
    greenroom.write("tools.yaml", f"sources:\n  a: {bare}\n  b: {bare}\n")
    assert "tools.yaml:3: the source 'a' has 'refund' too" in greenroom("catalog", code=2).stderr


def test_a_secret_stays_out_of_the_instructions_and_the_case_still_passes(greenroom):
    secret = "sk-" + "a1B2c3D4" * 5
    greenroom.load(told(REFUND, id="j", instructions=f"Sign with {secret}.\nBe brief."))
    greenroom("agent", "from-job", "j")
    instructions = read(greenroom, "agents/agent.yaml")["instructions"]
    assert instructions == "Sign with redacted-secret-1.\nBe brief."
    greenroom("keep", "j", "--yes")
    assert outcomes(greenroom) == {"passed"}


def test_geminis_types_become_json_schemas(greenroom):
    tool = offered("refund", amount={"type": "NUMBER", "nullable": True})
    greenroom.load(told(REFUND, id="j", tools=[tool]))
    greenroom("agent", "from-job", "j")
    (listed,) = read(greenroom, "agent.tools.json")["tools"]
    assert listed["parameters"]["properties"] == {"amount": {"type": ["number", "null"]}}


@pytest.mark.parametrize("verify", [[], ["--no-verify"]])
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("agents/agent.yaml", "gpt-4o", "gpt-5"),
        ("agents/agent.yaml", 'instructions: ""', "instructions: Be rude."),
        ("agent.tools.json", "amount", "sum"),
    ],
)
def test_what_the_trace_does_not_say_is_pinned_from_the_agent(greenroom, file, old, new, verify):
    greenroom.load(chat(REFUND, id="j"))
    greenroom("agent", "from-job", "j")
    greenroom("keep", "j", "--yes", *verify)
    assert outcomes(greenroom) == {"passed"}
    greenroom.write(file, (greenroom.folder / file).read_text().replace(old, new))
    assert outcomes(greenroom, code=1) == {"stale"}


@pytest.mark.parametrize(
    "file",
    [
        "emitters/strands/traces.otlp.jsonl",  # schemas only for what was called
        "traces/flat-spans/openai_agents_genai_live_spans.json",  # sub-agents
        "traces/flat-spans/smolagents_live_spans.json",  # a call that no model step asked for
        "traces/flat-spans/anyagent-google.json",  # the answer comes through a pseudo-tool
        "traces/langfuse/claude-agent-2025-12-22.trace.json",  # text before the calls
        "traces/langfuse/vercel-aisdk-2025-11-17.trace.json",  # no reply after the last call
    ],
)
def test_other_shapes_of_trace_replay_their_own_path(greenroom, shared, file):
    greenroom("import", shared / "data" / file)
    job = next(job for job in greenroom.json("job", "list")["jobs"] if job["path"])
    greenroom("agent", "from-job", job["id"])
    greenroom("keep", job["id"], "--yes", "--as-recorded")
    (case,) = greenroom.json("test")["cases"]
    assert (case["outcome"], case["path"], case["notes"]) == ("passed", job["path"], [])
