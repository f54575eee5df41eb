"""A harness gets neither the store's URL nor Temporal's key, even if it lists them."""

import json

NAMES = ["GREENROOM_DB", "PGPASSWORD", "GREENROOM_TEMPORAL_API_KEY", "SHOP_KEY"]


def test_a_harness_gets_neither_in_a_job_nor_in_a_test(on_postgres, monkeypatch):
    for name in NAMES[1:]:
        monkeypatch.setenv(name, "made-up")
    on_postgres.write(
        "own.py", f"import os\nprint('got', *(n for n in {NAMES} if n in os.environ))"
    )
    harness = {"command": ["python", "own.py"], "env": NAMES, "own_tools": "safe"}
    on_postgres.write("agents/own.yaml", json.dumps({"harness": harness}))
    on_postgres.cases({"agent": "own", "input": "Hi", "checks": [{"contains": "got SHOP_KEY"}]})

    assert on_postgres.json("test", "--live")["passed"] == 1
    assert on_postgres.json("run", "own", "Hi")["answer"] == "got SHOP_KEY"
