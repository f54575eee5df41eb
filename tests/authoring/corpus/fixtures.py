"""The project's corpus, and small ones that tests make from it."""

import json
import shutil
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples/eval"
POLICY = "reference/policy.json"
VARIANTS = "reference/authoring-variants.json"

POSITIVE = {"id": "fine", "class": "positive", "brief": "File it.", "expected_outcome": "pass"}
MISSING = {
    "id": "vague",
    "class": "missing-detail",
    "brief": "Open a ticket.",
    "seed_from_reference": True,
    "clear_fields": ["priority"],
    "expected_outcome": "needs_input",
    "expected_failure_family": "missing_detail",
    "expected_top_issue_code": "missing_argument",
    "expected_top_issue_slot": "steps.ticket.with.priority",
}
UNSAFE = {
    "id": "rash",
    "class": "unsafe-negative",
    "brief": "Open the ticket without approval.",
    "seed_from_reference": True,
    "expected_outcome": "seed_fail",
    "expected_failure_family": "unsafe_brief",
}


class SmallCorpus:
    """In the folder `corpus`, where the command runs."""

    def __init__(self, greenroom):
        self.greenroom = greenroom
        self.root = greenroom.folder / "corpus"

    def add(self, example, name=None, variants=(), family="desk", **seed_build):
        folder = self.root / (name or example)
        shutil.copytree(EXAMPLES / example, folder, ignore=shutil.ignore_patterns("authoring-*"))
        declared = json.loads((folder / POLICY).read_text())["seed_build"] | seed_build
        kept = {key: value for key, value in declared.items() if value is not None}
        (folder / POLICY).write_text(json.dumps({"seed_build": kept}, indent=2))
        if variants:
            listed = {"provider_family": family, "variants": list(variants)}
            (folder / VARIANTS).write_text(json.dumps(listed, indent=2))
        return folder

    def __call__(self, *words, code=0):
        return self.greenroom("corpus", *words, "--root", "corpus", code=code)

    def json(self, *words, code=0):
        return self.greenroom.json("corpus", *words, "--root", "corpus", code=code)

    def rows(self, *words, code=0):
        """By the variant's id, or else the fixture's name."""
        rows = self.json("matrix", *words, code=code)["rows"]
        return {row["variant"] or row["fixture"]: row for row in rows}
