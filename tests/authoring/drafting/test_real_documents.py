"""Ranking and the prompt against Slack's, PayPal's and the pet store's documents together."""

import shutil
from pathlib import Path

import pytest

from greenroom.authoring.drafting import prompt
from greenroom.authoring.drafting.palette import Palette
from greenroom.authoring.drafting.readiness import readiness
from greenroom.authoring.drafting.skeleton import from_brief
from greenroom.core.limits import Limits
from greenroom.store.files.plugin_folder import PluginFolder

TOOLS = """sources:
  slack: {openapi: slack-web.swagger2.json, credentials: {token: SLACK_TOKEN}}
  pets: {openapi: petstore.yaml}
  paypal: {openapi: paypal-payments-v2.json}
"""


@pytest.fixture(scope="module")
def palette(shared, tmp_path_factory):
    root = tmp_path_factory.mktemp("real")
    for file in (shared / "data/openapi").iterdir():
        shutil.copy(file, root)
    (root / "tools.yaml").write_text(TOOLS)
    return Palette(PluginFolder(root, Limits()).load())


def briefs(name):
    lines = Path(__file__).with_name(f"briefs_{name}.txt").read_text().splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


@pytest.mark.parametrize(
    ("name", "figures"), [("tuned", (30, 28, 30, 25, 0)), ("held_out", (40, 25, 35, 20, 2))]
)
def test_the_manuals_figures_for_the_ranking(palette, name, figures):
    """Briefs; right first; right among five; chosen without asking; of those, wrong."""
    rows = []
    for meant, brief in briefs(name):
        names = [one.name for one in palette.ranker.rank(brief)]
        chosen = palette.ranker.chosen(brief)
        rows.append((1, names[:1] == [meant], meant in names[:5], bool(chosen)))
        rows[-1] += (chosen not in (None, meant),)
    assert tuple(map(sum, zip(*rows, strict=True))) == figures


def test_a_brief_over_two_services_needs_no_question(palette):
    brief = 'Refund 10.50 USD of the captured payment 2GG2795, then post "Refunded" to #finance.'
    draft = from_brief(brief, palette)
    money = {"value": "10.50", "currency_code": "USD"}
    assert [(step["tool"], step["with"]) for step in draft.steps()] == [
        ("paypal.captures.refund", {"capture_id": "2GG2795", "amount": money}),
        ("slack.chat_postMessage", {"text": "Refunded", "channel": "#finance"}),
    ]
    assert readiness(draft, palette) == []


def test_the_longest_conversation_fits_a_small_context(palette):
    repair = prompt.correction("x" * 9000, ["y" * 900] * 20)
    for _, brief in briefs("tuned"):
        messages = [*prompt.opening(brief, palette), *repair]
        assert sum(len(one.text) for one in messages) < 3 * (4096 - 1200)
