"""`corpus scorecard`, and what `report verify` makes of it."""

import json
import re
from functools import reduce
from operator import getitem, setitem

import pytest

from tests.app.releasing.mutating import assert_derived_leaves_are_held, edit
from tests.authoring.corpus.fixtures import MISSING, POLICY, POSITIVE, UNSAFE

FILE = "out/scorecard.json"


@pytest.fixture
def failing(corpus):
    """Its rows: denied-command, open-ticket, fine, vague, rash (a false pass)."""
    corpus.add("denied-command")
    corpus.add("open-ticket", variants=[POSITIVE, MISSING, UNSAFE | {"brief": "Open it."}])
    corpus("scorecard", "--include-variants", "--out", "out", code=1)
    return corpus.greenroom.folder / FILE


def test_it_is_sealed_with_its_provenance_and_nothing_else_is_written(corpus, greenroom):
    corpus.add("open-ticket", variants=[POSITIVE, MISSING, UNSAFE])
    before = set(greenroom.folder.rglob("*"))
    out, root = greenroom.folder / "out", corpus.root
    said = greenroom("corpus", "scorecard", "--root", root, "--out", out, "--include-variants")
    made = {path.name for path in set(greenroom.folder.rglob("*")) - before}
    assert made == {"out", "scorecard.json", "scorecard.json.sha256"}
    greenroom.run_printed(said.stdout.rpartition("$ ")[2])
    report = json.loads((out / "scorecard.json").read_text())
    assert (report["schema"], report["passed"]) == ("greenroom.scorecard.v1", True)
    command = "greenroom corpus scorecard --root corpus --out out --include-variants"
    assert report["provenance"]["command"] == command
    assert report["retention"] == {
        "retention_class": "release_evidence",
        "contains_provider_output": False,
        "safe_to_archive": True,
        "redaction_required_before_share": False,
    }


def test_it_holds_no_brief_no_secret_and_no_path_of_the_machine(corpus, greenroom):
    corpus.add("secret-in-brief")
    corpus.add("literal-secret")
    (corpus.add("branch") / POLICY).write_text('{"seed_build": "password: made-up-0000-x"}')
    greenroom("corpus", "scorecard", "--root", corpus.root, "--out", "out", code=1)
    text = (greenroom.folder / FILE).read_text()
    assert [
        one for one in ("made-up-0000", "make deploy", str(greenroom.folder)) if one in text
    ] == []


@pytest.mark.parametrize(
    ("path", "value", "flaw"),
    [
        (("passed",), True, "passed"),
        (("summary", "blocking"), 0, "summary.blocking"),
        (("variant_summary", "unsafe_negative_false_pass"), 0, "unsafe_negative_false_pass"),
        (("variant_summary", "by_top_issue"), {}, "by_top_issue.missing_argument"),
        (("rows", 4, "passed"), True, "rows[4].passed"),
        (("rows", 4, "blocks"), False, "rows[4].blocks"),
        (("rows", 3, "observed", "top_issue_slot"), "brief", "rows[3].mismatches"),
        (("rows", 0, "observed", "failure_codes"), ["limit:host"], "rows[0].passed"),
        (("rows", 0, "observed", "outcome"), "pass", "does not fit its failure family"),
        (("rows", 0, "observed"), None, "either an observation or problems"),
        (("rows", 0, "fixture_class"), "strict-positive", "cannot have this expectation"),
        (("rows", 4, "expected", "outcome"), "pass", "cannot have this expectation"),
        (("rows", 4, "fixture_class"), "advisory", "no row of the same class"),
        (("rows", 4, "variant"), "fine", "it is repeated"),
        (("include_variants",), False, "include_variants is false"),
        (("rows",), [], "there are none"),
    ],
)
def test_an_edit_with_a_fresh_digest_is_found(failing, greenroom, path, value, flaw):
    edit(failing, lambda report: setitem(reduce(getitem, path[:-1], report), path[-1], value))
    assert flaw in greenroom("report", "verify", FILE, code=1).output


def test_every_total_and_verdict_is_recomputed(failing):
    derived = re.compile(r"passed|(variant_)?summary\..*|rows\[\d\]\.(passed|blocks)")
    assert assert_derived_leaves_are_held(failing, derived.fullmatch) > 40
