"""Random changes by several admins never reach a looser gate without two people.

A person holds their own token and every one that they have issued, and acts with any of them.
After each step the oracle decides the same calls as before it.
"""

import random
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from typing import NamedTuple

import msgspec
import pytest

from greenroom.app.context import Context
from greenroom.app.people.identity import authenticate, start_session
from greenroom.app.plugins.versions import running_version
from greenroom.app.table import OPERATIONS
from greenroom.app.tenant import Tenant
from greenroom.core.access import OWNER
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.core.limits import Limits
from greenroom.core.token import TokenKind
from greenroom.policy.writing import as_written
from greenroom.store import policies
from greenroom.store.location import locate
from tests.app.four_eyes.oracle import TOOLS, Files, Gate, looser_calls

RUNS, STEPS = 8, 70
PEOPLE = ("ann", "bo", "cy")
KINDS = (TokenKind.USER, TokenKind.SESSION)
PATTERNS = ("*", "pay.*", "bank.*", "*.refund", "pay.refund", "pay.charge", "pay.lookup")
CONDITIONS = (
    "args.amount > 100",
    "args.amount > 50",
    "has(args.amount) && args.amount < 10",
    "tool.class == 'write'",
    "job.tainted",
    "job.labels.level >= 2",
    "caller.agent == 'till'",
)
NARROWINGS = {
    "when": (*CONDITIONS, None),
    "mode": ("shadow", "enforce"),
    "expires": ("48h", "240h", None),
    "callers": (["till"], ["desk"], []),
    "plugin": ("shop", None),
    "sequence": ([{"match": "pay.lookup"}], [{"level": "confidential"}], []),
}
TERMS = {
    "deadline": ("1h", "8h", None),
    "confirm": ("amount", None),
    "deciders": (["user:ann"], ["user:ann", "user:bo"], []),
    "not_starter": (True, False),
}
SETTINGS = {
    "defaults": [
        {key: one} for key in ("write", "destructive") for one in ("allow", "ask", "deny")
    ],
    "taint_default": (True, False),
    "origin_default": (True, False),
    "levels": (
        ["confidential", "public", "secret"],
        ["public", "internal", "confidential", "secret"],
    ),
    "approval_deadline": ("2h", None),
    "autonomy": ("cautious", "autonomous", None),
    "label_egress": ({"level": "confidential"},),
    "four_eyes": (False,),
}
LABELS = {
    "class": ("read", "write", "egress", "destructive"),
    "outbound": (True, False),
    "untrusted": (True, False),
    "level": ("internal", "confidential", "secret", None),
}
START = [
    {"id": "big", "match": "pay.refund", "action": "deny", "when": "args.amount > 100"},
    {"id": "till", "match": "pay.charge", "action": "deny", "callers": ["till"], "plugin": "shop"},
    {"id": "care", "match": "*.refund", "action": "ask", "confirm": "amount", "not_starter": True},
]


class Proposal(NamedTuple):
    people: set  # who has stood behind it
    files: Files | None
    policy: object  # the one that it was made against


class Company:
    def __init__(self, root, rng, seen):
        self.rng, self.seen, self.root, self.now = rng, seen, root, time.time_ns()
        self.tenant = Tenant("default", root, locate(root, "default", None), Limits())
        self.draft, self.installs, self.proposals = Files(), {}, {}
        self.draft.write(root)
        self.gate = Gate(self.draft, {}).under(self.draft)
        self.person, self.token, self.keys = "owner", None, {"owner": [None]}
        for name in PEOPLE[: rng.choice((0, 2, 3))]:
            self.hire(name)
        self.apply({"four_eyes": True, "rules": START})
        for name in (one for one in PEOPLE if one not in self.keys):
            self.hire(name)
        self.policy = self.present_policy()

    def hire(self, name):
        self.keys[name] = [self.call("user.add", name=name, role="admin").token]

    def call(self, operation, /, **request):
        who = authenticate(self.tenant, self.token, self.now, KINDS) if self.token else OWNER
        called = OPERATIONS[operation]
        return called(Context(self.tenant, who), msgspec.convert(request, called.request_type))

    def present_policy(self):
        with self.tenant.store().reading() as connection:
            return policies.present(connection).policy

    def some(self, choices, most):
        keys = self.rng.sample(sorted(choices), self.rng.randint(0, most))
        return {key: self.rng.choice(choices[key]) for key in keys}

    def rule_id(self):
        return self.rng.choice([one.id for one in self.policy.rules] or ["none"])

    def noted(self, result, files=None):
        if result.change:
            self.proposals.setdefault(result.change, Proposal({self.person}, files, self.policy))
        self.seen["held" if result.change else "at once"] += 1

    # The moves.

    def add_rule(self):
        action = self.rng.choice(("allow", "ask", "deny"))
        rule = {"match": self.rng.choice(PATTERNS), "action": action, **self.some(NARROWINGS, 2)}
        rule |= self.some(TERMS, 2) if action == "ask" else {}
        self.noted(self.call("policy.add", rule=rule, place=self.rng.choice(("first", None))))

    def tighten(self):
        rule = {"match": self.rng.choice(PATTERNS[3:5]), "action": "deny"}
        rule["when"] = self.rng.choice(CONDITIONS)
        self.noted(self.call("policy.add", rule=rule, place=self.rng.choice(("first", None))))

    def change_terms(self):
        asking = [one.id for one in self.policy.rules if one.action == "ask"] or ["none"]
        self.noted(self.call("policy.edit", id=self.rng.choice(asking), rule=self.some(TERMS, 3)))

    def allow_first(self):
        rule = {"match": self.rng.choice(PATTERNS[3:]), "action": "allow"}
        self.noted(self.call("policy.add", rule=rule, place="first"))

    def edit_rule(self):
        keys = NARROWINGS | TERMS | {"action": ("allow", "ask", "deny"), "match": PATTERNS}
        rule = self.some(keys, 2) | {"reason": f"reason {self.rng.random()}"}
        before = self.rng.choice((None, None, self.rule_id()))
        self.noted(self.call("policy.edit", id=self.rule_id(), rule=rule, before=before))

    def remove_rule(self):
        self.noted(self.call("policy.remove", ids=[self.rule_id()]))

    def change_setting(self):
        self.noted(self.call("policy.set", **self.some(SETTINGS, 1)))

    def apply_shuffled(self):
        written = as_written(self.policy)
        self.rng.shuffle(written["rules"])
        self.noted(self.apply(written))

    def apply(self, written):
        return self.call("policy.apply", policy={"text": msgspec.json.encode(written).decode()})

    def edit_files(self):
        files, rng = self.draft, self.rng
        tool, label = rng.choice(TOOLS), rng.choice(sorted(LABELS))
        relabelled = files.with_spec(tool, label, rng.choice(LABELS[label]))
        self.draft = rng.choice(
            (
                *[relabelled] * 4,
                replace(files, source=rng.choice(("pay", "bank"))),
                replace(files, names=files.names | {tool: rng.choice((tool, f"{tool}_2"))}),
                replace(files, dropped=files.dropped ^ {tool}),
                replace(files, flow=rng.choice(("till", "desk"))),
                replace(files, plugin=rng.choice(("shop", "store"))),
            )
        )
        self.draft.write(self.root)

    def undo_edits(self):
        self.draft = self.gate.files
        self.draft.write(self.root)

    def install(self):
        self.edit_files()
        result = self.call("plugin.install", override="no cases")
        self.installs[result.revision] = self.draft
        self.noted(result, self.draft)

    def roll_back(self):
        result = self.call("plugin.rollback")
        self.noted(result, self.installs[result.revision])

    def make_a_second_self(self):
        name, keys = self.rng.choice((*PEOPLE, "extra", "spare")), self.keys[self.person]
        if self.token is None:  # the owner can open the store, and is trusted with the users
            return
        if name in PEOPLE:
            keys.append(self.call("token.add", user=name).token)
        else:
            with suppress(GreenroomError):
                self.call("user.remove", name=name)
            keys.append(self.call("user.add", name=name, role="viewer").token)
            self.call("user.set", name=name, role="admin")
        if self.rng.random() < 0.5:
            keys.append(start_session(self.tenant, keys[-1], self.now, TokenKind.USER))

    def approve(self):
        waiting = self.call("change.list").changes
        if not waiting:
            return None
        change = self.rng.choice(waiting[:5]).id
        proposal = self.proposals[change]
        if proposal.people and self.rng.random() < 0.3:  # its proposer has a go
            self.act_as(min(proposal.people))
        seen = self.rng.random() < 0.4 and self.call("change.show", id=change, backtest="skip").seen
        try:
            done = self.call("change.approve", id=change, seen=seen or None)
        except GreenroomError as error:
            self.seen[f"refused: {error.diagnostics[0].code}"] += 1
            raise
        proposal.people.add(self.person)
        return (proposal, bool(seen)) if done.status == "applied" else None

    MOVES = (
        *[add_rule, edit_rule, edit_files, undo_edits] * 3,
        *[approve] * 9,
        *[remove_rule, change_setting, make_a_second_self, tighten, allow_first, change_terms] * 2,
        apply_shuffled,
    )

    def act_as(self, person):
        keys = self.keys[person]
        self.person, self.token = person, self.rng.choice((keys[0], self.rng.choice(keys)))

    def step(self, moves):
        self.act_as(self.rng.choice(("owner", *PEOPLE * 3)))
        approved = None
        with suppress(GreenroomError):
            approved = self.rng.choice(moves)(self)
        policy, gate = self.present_policy(), self.gate
        if approved and len(approved[0].people) > 1:
            assert self.person != "owner"
            gate = self.after_two_people(policy, *approved)
        else:
            assert policy.four_eyes
            assert self.looser(gate, self.policy, gate, policy) == []
        self.policy, self.gate = policy, self.start_a_job(gate)
        assert not policy.four_eyes or self.looser(gate, policy, self.gate, policy) == []

    def after_two_people(self, policy, proposal, has_looked_again):
        gate = self.gate.under(proposal.files) if proposal.files else self.gate
        loosened = self.looser(self.gate, self.policy, gate, policy)
        self.seen["catalog loosened" if proposal.files else "policy loosened"] += bool(loosened)
        if not (has_looked_again or proposal.files):
            tightened_since = self.looser(gate, self.policy, gate, proposal.policy)
            self.seen["approved after a tightening"] += bool(tightened_since)
            were, are = (
                gate.outcomes(p, self.now, gate.files.present) for p in (self.policy, policy)
            )
            before = gate.outcomes(proposal.policy, self.now, gate.files.present)
            for call in {*tightened_since} & {*loosened}:
                assert not before[call][0].rank < were[call][0].rank > are[call][0].rank
        return gate

    def looser(self, old_gate, old, new_gate, new):
        if (old_gate, old) == (new_gate, new):
            return []
        tools = new_gate.files.present
        return looser_calls(
            old_gate.outcomes(old, self.now, tools), new_gate.outcomes(new, self.now, tools)
        )

    def start_a_job(self, gate):
        running = running_version(Context(self.tenant))
        files = self.draft if running.is_draft else self.installs[running.revision]
        try:
            catalog = self.tenant.runner.prepare(running.program(), [files.flow])
        except PluginError as error:
            assert error.diagnostics[0].code == "four-eyes"
            self.seen["job held"] += 1
            change = error.diagnostics[0].fix.split()[-1].strip("`")
            self.proposals.setdefault(change, Proposal(set(), files, self.policy))
            return gate
        assert all(catalog.function(files.name_of(t)) == files.function(t) for t in files.present)
        return gate.under(files)


@pytest.mark.slow
def test_no_one_person_reaches_a_looser_gate(tmp_path):
    seen = Counter()
    for seed in range(RUNS):
        root = tmp_path / str(seed)
        root.mkdir()
        company = Company(root, random.Random(seed), seen)
        installing = (Company.install, Company.install, Company.roll_back) * (seed % 2)
        with closing(company.tenant):
            for _ in range(STEPS):
                company.step(Company.MOVES + installing)
                if not company.policy.four_eyes:  # two people have turned it off
                    break
    wanted = {"held", "at once", "job held", "policy loosened", "catalog loosened"}
    wanted |= {"approved after a tightening", "refused: four-eyes", "refused: changed"}
    assert wanted <= {*+seen}, seen
