"""What the model is told: the vocabulary, and as much of the catalog as bears on the sentence."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, takewhile

from greenroom.core.limits import Limits
from greenroom.core.message import Message
from greenroom.core.names import words_of
from greenroom.policy.drafting.shapes import Shape
from greenroom.policy.lint.facts import Facts

MOST_DESCRIBED = 20  # functions, with their arguments
_CANDIDATES = 200  # whose arguments' names count too: a schema takes time to work out
_DESCRIBED_CHARACTERS, _NAMED_CHARACTERS, _FUNCTION_CHARACTERS = 12_000, 3_000, 2_000
_DESCRIPTION_CHARACTERS = 160
_DEEPEST, _MOST_FIELDS, _MOST_CHOICES = 3, 30, 12
_KINDRED = [
    {"email", "mail", "send", "message", "recipient"},
    {"money", "pay", "payment", "refund", "charge", "transfer", "amount", "dollar"},
    {"delete", "remove", "erase", "destroy", "drop"},
]

_INSTRUCTIONS = """\
You turn one sentence into one rule of a policy on an AI agent's tool calls.
Answer with one JSON object and nothing else: a rule,
{{"match": FUNCTION, "action": "allow", "ask" or "deny", "when": CONDITION or null}}
or, if one rule cannot say all of the sentence exactly, {{"cannot": "why, in one sentence"}}.
Never leave out a part of the sentence, and never write something that is only close to it.

match is a function's name from the catalog; * stands for any run of characters.
action: deny refuses the call, ask has a person approve it first, allow lets it run unasked.
when is CEL, true for the calls that the action applies to, of at most {size} bytes. It may read:
- args.NAME, the call's arguments. Test an optional one with has(args.NAME) first.
- mcp.tool.target and mcp.tool.name: the function's source, and its name without that
- tool.class: read, write, egress or destructive, each also as host.read and so on; tool.outbound
- caller.agent, caller.plugin; caller.user, caller.role and caller.teams, of who started the job
- job.tainted and job.taint: whether the job has read untrusted results, and from which functions
- job.labels.level, the most secret data that the job has read: {levels}
It has operators, `in`, size(), double(), int(), startsWith(), endsWith(), contains(), matches(), \
lowerAscii() and timestamp(). Its only macros are has(), all() and exists(), never nested.
A rule sees one call. It has no clock, cannot count or add up calls, cannot see results or the \
conversation, and cannot say who approves or how soon. For those, answer "cannot"."""

_EXAMPLE_CATALOG = """\
Catalog:
bank.wire (write) args: {iban: string, amount: number}
chat.invite (egress) args: {guests: [string], note?: string}"""
_EXAMPLES = {
    "ask before wiring more than 5000": {
        "match": "bank.wire",
        "action": "ask",
        "when": "args.amount > 5000",
    },
    "no wires on public holidays": {"cannot": "a rule has no clock or calendar"},
    "never invite anyone outside acme.test": {
        "match": "chat.invite",
        "action": "deny",
        "when": "!args.guests.all(g, g.lowerAscii().endsWith('@acme.test'))",
    },
}


def opening(catalog: str, sentence: str, levels: Sequence[str], limits: Limits) -> list[Message]:
    numbered = ", ".join(f"{number} {level}" for number, level in enumerate(levels))
    instructions = _INSTRUCTIONS.format(size=limits.condition_bytes, levels=numbered)
    messages = [Message("system", instructions)]
    for said, answer in _EXAMPLES.items():
        messages.append(Message("user", f"{_EXAMPLE_CATALOG}\n\nSentence: {said}"))
        messages.append(Message("assistant", json.dumps(answer)))
    return [*messages, Message("user", f"{catalog}\n\nSentence: {sentence}")]


def correction(mistakes: Iterable[str]) -> Message:
    listed = "".join(f"- {one}\n" for one in mistakes)
    return Message("user", f"That answer was refused:\n{listed}Answer again, with JSON only.")


def nearest_first(sentence: str, facts: Facts) -> list[str]:
    """The catalog's functions."""
    about = facts.description_of
    wanted = _stems(sentence)
    wanted |= {word for group in _KINDRED if group & wanted for word in group}
    names = sorted(facts.functions)
    shared = {name: (wanted & _stems(name), wanted & _stems(about(name))) for name in names}
    users = Counter(word for in_name, in_text in shared.values() for word in in_name | in_text)

    def rarity(words: set[str]) -> float:
        return sum(math.log(1 + len(names) / (users[word] or 1)) for word in sorted(words))

    scores = {name: 3 * rarity(shared[name][0]) + rarity(shared[name][1]) for name in names}
    for name in names:
        scores[name] += 100 * (name in sentence) + 0.1 * facts.catalog.changes(name)
    names.sort(key=lambda name: -scores[name])
    for name in names[:_CANDIDATES]:
        scores[name] += rarity(wanted & _stems(" ".join(Shape.of(facts.schema_of(name)).names)))
    return sorted(names, key=lambda name: -scores[name])


def _stems(text: str) -> set[str]:
    words = (word for word in words_of(text[:1000]) if len(word) > 2)
    return {stem for word in words for stem in _stems_of(word)}


def _stems_of(word: str) -> Iterator[str]:
    yield word
    for ending in ("ing", "ed", "s"):
        if word.endswith(ending) and len(word) - len(ending) > 2:
            yield from (word.removesuffix(ending), word.removesuffix(ending) + "e")


def catalog_text(names: Sequence[str], facts: Facts) -> str:
    """Of a bounded size. For a function without a schema, the names that recorded calls gave
    their arguments stand in; no value is read."""
    first = names[:MOST_DESCRIBED]
    seen = facts.seen_in_calls({name: () for name in first if not facts.schema_of(name)})
    lines = []
    for name in first:
        function = facts.catalog.function(name)
        labels = [function.function_class.value, *(["outbound"] if function.outbound else [])]
        if schema := facts.schema_of(name):
            arguments = _signature(Shape.of(schema), _DEEPEST)
        else:
            recorded = sorted(seen[name].names)[:_MOST_FIELDS] if name in seen else None
            arguments = "not known" if recorded is None else f"{{{', '.join(recorded)}}}"
        said = " ".join(facts.description_of(name).split())[:_DESCRIPTION_CHARACTERS]
        lines.append(f"{name} ({', '.join(labels)}) args: {arguments} {said}".rstrip())
    lines = _within([line[:_FUNCTION_CHARACTERS] for line in lines], _DESCRIBED_CHARACTERS)
    others = _within(names[len(lines) :], _NAMED_CHARACTERS)
    left_out = len(names) - len(lines) - len(others)
    lines += [f"Other functions: {' '.join(others)}"] if others else []
    return "\n".join(["Catalog:", *lines, *([f"And {left_out} more."] if left_out else [])])


def _within(texts: Sequence[str], characters: int) -> list[str]:
    sizes = accumulate(len(text) + 1 for text in texts)
    return list(texts[: len(list(takewhile(lambda size: size <= characters, sizes)))])


def _signature(shape: Shape, depth: int) -> str:
    if 0 < len(shape.choices) <= _MOST_CHOICES:
        return " | ".join(json.dumps(one, ensure_ascii=False) for one in shape.choices)
    if shape.kind == "array" and depth:
        return f"[{_signature(shape.at((None,)), depth - 1)}]"
    if depth == _DEEPEST or (shape.names and depth):
        inner = {
            name: _signature(shape.at((name,)), depth - 1) for name in shape.names[:_MOST_FIELDS]
        }
        fields = (f"{name}{'' if shape.requires(name) else '?'}: {inner[name]}" for name in inner)
        return f"{{{', '.join(fields)}}}"
    return shape.kind or "any"
