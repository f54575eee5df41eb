"""The shop with a scripted agent, whose cases run with no recording."""

import json

from tests.runtime.shop import Shop

RESULTS = {"shop.*": {"result": "ok"}}
SCRIPT = [
    {"match": r"refund (?P<n>\d+)", "turns": [
        {"call": "shop.refund", "with": {"amount": "${double(n)}"}, "on_error": [{"say": "No."}]},
        {"say": "Refunded."},
    ]},
    {"match": "look", "turns": [
        {"call": "shop.lookup", "with": {"order": "A"}, "on_error": [{"say": "No."}]},
        {"say": "Found."},
    ]},
    {"turns": [{"say": "${input}"}]},
]  # fmt: skip


def case(name, given="hello", *checks, **keys):
    target = {} if "flow" in keys else {"agent": "support"}
    checks = list(checks) or [{"never_calls": "shop.mail"}]
    return {"id": name, **target, "input": given, "tools": RESULTS, "checks": checks, **keys}


class Desk(Shop):
    def agent(self, name="support", **keys):
        super().agent(
            name, **(keys if "model" in keys else {"model": "scripted", "script": SCRIPT, **keys})
        )

    def cases(self, *cases):
        self.greenroom.write("evals/cases/all.json", json.dumps(cases, indent=1))

    def policy(self, *rules):
        lines = "".join(f"  - {json.dumps(rule)}\n" for rule in rules)
        self.greenroom.write("evals/policy.yaml", f"rules:\n{lines}")

    def edit(self, file, old, new):
        text = (self.greenroom.folder / file).read_text()
        assert old in text
        self.greenroom.write(file, text.replace(old, new))

    def coverage(self, *words, code=0):
        return self.greenroom.json("test", "--coverage", *words, code=code)["coverage"]

    def missed(self, *words, code=0):
        return [branch["id"] for branch in self.coverage(*words, code=code)["missed"]]
