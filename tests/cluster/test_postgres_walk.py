"""The demo's commands give the same JSON on SQLite and on PostgreSQL."""

import json
import re
import shlex
import shutil
from difflib import unified_diff

from tests.command import Greenroom
from tests.databases import new_database

# `run` follows `audit list`: how often it looks at its job depends on how fast that goes.
WALK = """
import synthetic-traces.jsonl
import synthetic-traces.jsonl
coverage
coverage --by trace --since 7d
coverage suggest
coverage history
catalog show
map show
job list --limit 0
job list --status failed --limit 5
job list --text refund
job show JOB
policy ask stripe.refund
policy load
policy lint
policy backtest --policy draft-policy.yaml --against ungated
user add zoë --role operator
user add Zed --role admin
user list
job mark JOB rude
job erase JOB --yes
coverage
audit list
run support "My order A-1001 arrived broken" --no-wait
approval list
policy shadow-report
"""
# A language's order of text, where the server knows one, is not the order of code points.
ENGLISH = "LOCALE_PROVIDER icu ICU_LOCALE 'en' TEMPLATE template0"
OF_THE_MOMENT = re.compile(
    r"""\d{4}-\d\d-\d\dT[\d:.]+Z | \b\d{19}\b | grn_\w+ | \b[0-9a-f]{64}\b
    | \b(?:ap|tok|bt)-[0-9a-f]{6,}\b | "seconds":\ [\d.e-]+""",
    re.VERBOSE,
)


def walk(greenroom):
    results, job = [], ""
    for line in WALK.strip().splitlines():
        printed = greenroom("--json", *shlex.split(line.replace("JOB", job))).stdout
        # Each database adds up amounts in its own order, which shows in a float's last digit.
        result = json.loads(printed, parse_float=lambda text: float(f"{float(text):.10g}"))
        if line == "job list --limit 0":
            job = result["jobs"][7]["id"]
        if line.startswith("job erase"):  # PostgreSQL keeps old copies for a while
            del result["is_overwritten"], result["is_on_server"]
        if line.startswith("run"):
            started = result["id"]
        results += [line, json.dumps(result, indent=1)]
    return OF_THE_MOMENT.sub("…", "\n".join(results).replace(started, "…")).splitlines()


def test_the_demo_gives_the_same_results_on_both_databases(greenroom, monkeypatch):
    greenroom("demo", "demo")
    monkeypatch.chdir(folder := greenroom.folder / "demo")
    shutil.rmtree(".greenroom")
    expected = walk(Greenroom(folder))
    shutil.rmtree(".greenroom")
    with new_database(ENGLISH) as url:
        monkeypatch.setenv("GREENROOM_DB", url)
        found = walk(Greenroom(folder))
    assert not (lines := list(unified_diff(expected, found))), "\n".join(lines)
