"""A plugin that is checked for release."""

import json

from tests.app.revisions.release import Release
from tests.app.testing.desk import case
from tests.support import chat, jsonl

SAID = "quince"  # only jobs and cases say it
ASK_BIG = "rules: [{id: big, match: shop.refund, action: deny, when: args.amount > 100}]\n"
JOBS = [
    chat(("shop.refund", {"amount": 500, "to": SAID}, SAID), request=SAID, id="job-big"),
    chat(("shop.refund", {"amount": 5}, "ok"), id="job-small"),
    chat(("shop.lookup", {"order": SAID}, "ok"), answer=SAID, id="job-look"),
    chat(("shop.mail", {"to": SAID}, f"Error: {SAID}"), id="job-mail"),
]


class Shipping(Release):
    """Its agent is scripted, and its one case passes."""

    def __init__(self, greenroom):
        super().__init__(greenroom)
        self.file = greenroom.folder / "out/release.json"
        self.cases(case("looks", f"look {SAID}", {"calls": "shop.lookup"}))

    def asks(self, gate=None, **release):
        self.greenroom.write("plugin.yaml", json.dumps({"gate": gate, "release": release}))

    def traces(self):
        return self.greenroom.write("traces.jsonl", jsonl(*JOBS))

    def report(self, *words, code=0):
        printed = self.greenroom.json("release", "check", "--out", "out", *words, code=code)
        assert printed == json.loads(self.file.read_text())
        return printed

    def check(self, name, *words, code=0):
        return {one["name"]: one for one in self.report(*words, code=code)["checks"]}[name]

    def verify(self, *words, code=0):
        found = self.greenroom.json("report", "verify", self.file, *words, code=code)
        return {step["name"]: step["outcome"] for step in found["checks"]}


def standing(check):
    return check["outcome"], check["blocks"]
