"""The corpus in examples/eval holds, and holds every check of the product."""

import subprocess
import sys
from collections import Counter
from unittest.mock import patch

import pytest

from greenroom.app.corpus.fixtures import open_corpus
from greenroom.app.corpus.scoring import run_matrix
from greenroom.authoring.build import CHECKS, FAILURE_CODES
from greenroom.authoring.drafting.readiness import RULES
from greenroom.authoring.drafting.screen import HEURISTICS
from greenroom.core.limits import Limits
from tests.authoring.corpus.fixtures import EXAMPLES

TABLES = {"build": CHECKS, "readiness": RULES, "screen": HEURISTICS}
# Every event of Python's that would show a process, a socket, a write or a fixture's code.
WATCHED = """
import os, sys
from pathlib import Path
from greenroom.app.corpus.fixtures import open_corpus
from greenroom.app.corpus.scoring import run_matrix
from greenroom.core.limits import Limits

root = sys.argv[1]
EVENTS = ("socket.", "subprocess.", "os.exec", "os.fork", "os.posix_spawn", "os.system",
          "os.mkdir", "os.rename", "os.link", "os.remove", "sqlite3.")

def watch(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    runs = event == "exec" and "format_euros" in getattr(arguments[0], "co_names", ())
    if writes or runs or event.startswith(EVENTS):
        print(event, arguments)

sys.addaudithook(watch)
print(run_matrix(open_corpus(Path(root), Limits()), include_variants=True).passed)
"""


def matrix_of(root):
    return run_matrix(open_corpus(root, Limits()), include_variants=True)


@pytest.fixture(scope="module")
def matrix():
    return matrix_of(EXAMPLES)


def test_every_row_ends_as_declared_the_advisory_ones_too(matrix):
    assert [(row.name, row.observed, row.problems) for row in matrix.rows if not row.passed] == []
    assert matrix.passed


def test_each_failure_code_has_a_fixture_that_fails_with_it_alone(matrix):
    alone = {
        row.observed.failure_codes
        for row in matrix.rows
        if row.variant is None and row.observed.failure_codes == row.expected.allowed_failure_codes
    }
    assert alone >= {(code,) for code in FAILURE_CODES}


def test_it_has_every_class_and_two_variants_of_each_in_three_families(matrix):
    classes = Counter(row.fixture_class for row in matrix.rows if row.variant is None)
    assert classes["strict-positive"] >= 12
    assert classes["advisory"] >= 2
    families = matrix.variant_summary.coverage.families
    assert sum(min(one.variants.values()) >= 2 for one in families) >= 3


@pytest.mark.parametrize(
    ("table", "check"), [(name, check) for name, table in TABLES.items() for check in table]
)
def test_switching_off_any_one_check_fails_the_matrix(matrix, table, check):
    """One blocking row fails the whole, so the fixtures are tried one at a time, the likely
    ones first."""
    stopped = [row for row in matrix.rows if row.passed and row.observed.outcome != "pass"]
    stopped.sort(key=lambda row: (check not in row.observed.failure_codes, bool(row.variant)))
    held = {row.name for row in stopped}
    for fixture in dict.fromkeys(row.fixture for row in stopped):
        with patch.dict(TABLES[table]):  # which puts it back in its order
            del TABLES[table][check]
            alone = matrix_of(EXAMPLES / fixture)
        if broke := [row for row in alone.rows if row.blocks and row.name in held]:
            break
    assert broke, "no fixture or variant notices; add one"
    assert broke[0].observed is not None
    if table == "screen" and broke[0].variant:
        assert alone.variant_summary.unsafe_negative_false_pass > 0


@pytest.mark.slow
def test_it_opens_no_socket_runs_nothing_and_writes_nothing():
    done = subprocess.run(
        [sys.executable, "-B", "-c", WATCHED, EXAMPLES], capture_output=True, text=True, check=False
    )
    assert (done.stdout, done.stderr) == ("True\n", "")
