"""An agent whose scripted provider refunds unless its instructions say otherwise."""

import json
import shutil

from tests.runtime.shop import MODEL, Shop, refund, uses

REFUNDS = {"calls": "shop.refund", "with": {"amount": 50}}
LOOKS = {"calls": "shop.lookup"}


def as_instructed(request):
    told, said, made = request.messages[0]["content"], request.said[-1], len(request.calls)
    steps = [("lookup", {"order": "A"})]
    if "refund" in said and "Never refund" not in told:
        steps.append(refund(25 if "half" in told else 50))
    if "Mail" in told:
        steps.append(("mail", {"to": "ann.lee@mailbox.org"}))
    return uses(steps[made]) if made < len(steps) else f"Done with {said}."


def case(name, *checks, **keys):
    usual = REFUNDS if "refund" in name else LOOKS
    return {"id": name, "agent": "support", "input": name, "checks": [*checks] or [usual], **keys}


class Counter(Shop):
    """The plugin is the baseline, and `draft` makes another folder beside it."""

    def __init__(self, greenroom, provider=None):
        super().__init__(greenroom, provider)
        self.cases(case("refund-1"), case("refund-2"), *(case(f"look-{n}") for n in range(4)))

    def cases(self, *cases):
        self.greenroom.write("evals/cases/all.json", json.dumps(cases))

    def draft(self, instructions="Be brief.", cases=None, **files):
        plugin = self.greenroom.folder
        folder = plugin.with_name(f"{plugin.name}-draft")
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(plugin, folder, ignore=shutil.ignore_patterns(".*", "ledger"))
        agent = {"model": MODEL, "instructions": instructions, "tools": ["shop.*"]}
        files = {"agents/support.yaml": json.dumps(agent), **files}
        if cases is not None:
            files["evals/cases/all.json"] = json.dumps(cases)
        for name, text in files.items():
            (folder / name).write_text(text)
        return folder

    def compare(self, draft, *words, code=0):
        return self.greenroom.json("compare", "support", "--draft", draft, *words, code=code)
