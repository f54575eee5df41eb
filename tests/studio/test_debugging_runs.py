"""The debugger, `job show` and the list of jobs, on jobs that Greenroom ran."""


def outline(job):
    return [(step["kind"], step["name"], step["state"]) for step in job["steps"]]


def test_each_call_has_its_decision(workshop):
    job = workshop.run("desk", "tidy")
    shown = workshop.greenroom.json("job", "show", job)
    calls = {step["name"]: step for step in shown["steps"] if step["kind"] == "tool"}
    assert calls["shop.look"]["gated"] == {
        "decision": "allow",
        "rule": None,
        "policy": 1,
        "would_have": [{"rule": "rule-watch", "decision": "deny"}],
        "ran": True,
    }
    assert (calls["shop.wipe"]["state"], shown["starter"]) == ("refused", "keeper")

    text = workshop.greenroom("job", "show", job).stdout
    assert "refused by rule-keep, under version 1" in text
    assert "rule-watch would refuse" in text
    page = workshop.read(f"/studio/debug/{job}", "viewer")
    for said in (
        f"Started by keeper Revision {shown['revision'][:12]}",
        "Decision Refuse by rule-keep Policy Version 1",
        "In shadow Refuse by rule-watch",
        "Cost None: the model is scripted",
    ):
        assert said in page
    (child,) = shown["children"]
    assert f"Child of desk {job}" in workshop.read(f"/studio/debug/{child['id']}")
    listed = workshop.read("/studio/jobs")
    assert "clerk · child job" in listed
    assert "by keeper" in listed


def test_a_waiting_step_waits_and_then_says_who_answered(workshop):
    job, address = workshop.asked("desk", "refund A-1")
    assert outline(workshop.call("job.show", job=job))[-3:] == [
        ("hook", "shop.py:guard", "done"),
        ("tool", "shop.refund", "waiting"),
        ("approval", "shop.refund", "waiting"),
    ]
    debugger = f"/studio/debug/{job}"
    page = workshop.get(f"{debugger}?step=4&show=step").text
    for part in ("It waits, and has none yet", f"/studio/inbox?job={job}", "Cancel the job"):
        assert part in page
    assert "Cancel the job" not in workshop.read(debugger, "viewer")
    assert "no result recorded" not in workshop.greenroom("job", "show", job).stdout

    workshop.post(address, {"verb": "deny"}, "admin")
    workshop.rested(job)
    page = workshop.read(debugger)
    assert all(said in page for said in ("shop.refund Not run", "Denied by admin"))
    assert "Cancel the job" not in page
    assert "denied by admin" in workshop.greenroom("job", "show", job).stdout


def test_a_running_job_shows_its_steps_so_far(workshop):
    job = workshop.call("run.start", name="slow")["id"]
    workshop.until(job, lambda progress: "shop.hold" in [one["name"] for one in progress["steps"]])
    shown = workshop.greenroom.json("job", "show", job)
    assert (shown["status"], shown["is_flow"]) == ("running", True)
    assert [(one["name"], one["state"], one["flow_step"]) for one in shown["steps"]] == [
        ("clerk", "done", "first"),
        ("scripted", "done", None),
        ("shop.look", "done", None),
        ("scripted", "done", None),
        ("shop.hold", "running", "second"),
    ]
    assert workshop.call("job.step", job=job, step=2)["input"] == {"order": "A-1"}
    assert workshop.call("job.step", job=job, step=2, key="second")["name"] == "shop.hold"
    page = workshop.read(f"/studio/debug/{job}")
    assert "Flow step second" in page
    assert "Open the child job" not in page

    workshop.greenroom.write("ledger", "")
    workshop.rested(job)
    assert "Open the child job" in workshop.read(f"/studio/debug/{job}")


def test_hooks_and_pauses(workshop):
    blocked = workshop.run("desk", "refund locked")
    assert outline(workshop.call("job.show", job=blocked))[3:5] == [
        ("hook", "shop.py:guard", "blocked"),
        ("tool", "shop.refund", "not_run"),
    ]
    page = workshop.read(f"/studio/debug/{blocked}")
    assert all(said in page for said in ("Hook, before the call", "never reached the policy"))

    napping = workshop.run("nap")
    page = workshop.read(f"/studio/debug/{napping}")
    assert all(said in page for said in ("It pauses until", "Kind Pause Flow step rest"))
    workshop.post(f"/studio/cancel/{napping}", {})
    assert outline(workshop.call("job.show", job=napping)) == [("wait", "pause", "cut_short")]
