"""`unknown-argument`: the condition reads an argument that a function does not take."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from greenroom import cel
from greenroom.cel.analysis import terms_of
from greenroom.cel.tree import Binary, Conditional, Macro, Node
from greenroom.core.decision import Action
from greenroom.core.names import words_of
from greenroom.policy.conditions import condition_of
from greenroom.policy.lint import fixes
from greenroom.policy.lint.facts import ArgumentPath, is_name
from greenroom.policy.lint.mending import guarded, pruned, renamed
from greenroom.policy.lint.nearness import Names
from greenroom.policy.lint.reads import Read, needed_by, reads_of, shown
from greenroom.policy.lint.review import Finding, Review
from greenroom.policy.lint.sample import Question
from greenroom.policy.lint.schemas import Functions, Stances
from greenroom.policy.lint.wording import is_visible, listed, named, on_error
from greenroom.policy.rules import Rule

_MOST_CORRECTIONS = 20  # of one condition
_SHORTEST_STEM = 4


class _Miss(NamedTuple):
    read: Read
    lacking: Functions  # the functions that it is reported for
    errors: bool  # else it is a test, or guarded
    is_dead: bool  # no function that the rule may match takes it


def questions(review: Review) -> Iterator[Question]:
    for rule in review.in_catalog:
        if rule.when is not None and reads_of(condition_of(rule.when).tree):
            yield Question(review.schemas.without_schema(review.matched(rule)))


def check(review: Review) -> Iterator[Finding]:
    names = cache(Names)
    for rule in review.in_catalog:
        if rule.when is not None and condition_of(rule.when).reads & {"args", "mcp"}:
            judge = _Judge(review, rule, names)
            if misses := judge.misses(rule.when):
                yield judge.finding(rule.when, misses)


class _Judge:
    """Judges the rule's condition, and each correction of it, on the rule's functions."""

    def __init__(self, review: Review, rule: Rule, names: Callable[[frozenset[str]], Names]):
        self.names = names
        self.review = review
        self.rule = rule
        self.matched = review.matched(rule)
        self.tested = review.tested(rule)
        self.unlisted = review.unlisted(rule)
        self.schemaless = review.schemas.without_schema(self.matched)
        self.recorded = review.sample.takers(self.schemaless)
        self.meant = cache(self._meant)
        self.recorded_for = cache(self._recorded_for)

    def stances(self, path: ArgumentPath) -> Stances:
        """Recorded calls count against an argument only when they show the name that was meant."""
        takes, lacks, unknown = self.review.schemas.stances(self.matched, path)
        if meant := self.recorded_for(path):
            lacks |= self.recorded[meant]
            unknown = unknown.difference(*self.recorded.values())
        return Stances(takes, lacks, unknown)

    def _recorded_for(self, path: ArgumentPath) -> str | None:
        """The one name in recorded calls that a top-level argument is a slip for."""
        written = str(path[0])
        if not self.recorded or len(path) > 1 or not is_name(written) or written in self.recorded:
            return None
        fields = self.review.schemas.fields(self.matched, ())
        near = self.names(fields.union(self.recorded)).near(written)
        if written in fields or len(near) != 1 or near[0] not in self.recorded:
            return None
        assert self.rule.when is not None
        reads = reads_of(condition_of(self.rule.when).tree)
        # Who tests for one name and also reads the other knows of both.
        is_tested = any(read.is_test and read.path == path for read in reads)
        return None if is_tested and any(read.path == (near[0],) for read in reads) else near[0]

    def misses(self, source: str) -> list[_Miss]:
        """One for each argument: a read that errors, if it has one."""
        found: dict[ArgumentPath, _Miss] = {}
        for read in reads_of(condition_of(source).tree):
            takes, lacks, unknown = self.stances(read.path)
            if not lacks or (read.path in found and found[read.path].errors):
                continue
            erring: Functions = frozenset()
            if not (read.is_test or read.path in read.guards):
                turned_away = (self.stances(guard).lacks for guard in read.guards)
                erring = (lacks & self.tested).difference(*turned_away)
            is_dead = not (takes or unknown or self.unlisted)
            if erring or is_dead:
                found[read.path] = _Miss(read, erring or lacks, bool(erring), is_dead)
        return list(found.values())

    def _meant(self, path: ArgumentPath) -> str | None:
        """The one argument that it is a slip for. What some function takes is no slip."""
        if self.stances(path).takes or (len(path) == 1 and path[0] in self.recorded):
            return None
        if recorded := self.recorded_for(path):
            return recorded
        written, fields = str(path[-1]), self.review.schemas.fields(self.matched, path[:-1])
        near = self.names(fields).near(written) or [f for f in fields if _abridges(f, written)]
        return near[0] if len(near) == 1 else None

    def finding(self, source: str, misses: list[_Miss]) -> Finding:
        facts, rule = self.review.facts, self.rule
        mended, is_guarded = self._mended(source, misses)
        changes = listed(list(dict.fromkeys(map(self._change, misses))))
        fix = fixes.rewrite(facts, rule, mended, changes)
        needs_guard = any(not miss.is_dead and not self.meant(miss.read.path) for miss in misses)
        if mended is None and self._never_applies(condition_of(source).tree, misses):
            advice = f"As it is, the rule decides nothing; to keep it, write it with {changes}"
            fix = fixes.remove(facts, rule)
        elif needs_guard:
            advice = f"Write it with {changes}, to pass over calls without it, or narrow --match"
        else:
            advice = f"Write it with {changes}"
        if mended and any(miss.is_dead and not self.meant(miss.read.path) for miss in misses):
            advice += ", or drop the alternative that is never true"
        if (is_guarded or needs_guard) and rule.action is not Action.ALLOW:
            does = "asks about" if rule.action is Action.ASK else "refuses"
            advice += f". Adding has() loosens the rule: it no longer {does} calls without it"
        if any(miss.errors for miss in misses):
            effect = f"Where it is missing, {on_error(rule)}"
        else:
            effect = "The test for it is always false"
        said = "; and ".join(map(self._described, misses))
        message = f"{named(rule)} reads {said}. {effect}. {advice}"
        function = min(misses[0].lacking - self.schemaless, default="")
        if function and is_visible(function) and not function.startswith("-"):
            message += f". To see the schema: {facts.command('catalog', function)}"
        return Finding(rule, message, fix)

    def _described(self, miss: _Miss) -> str:
        path, lacking = miss.read.path, miss.lacking
        if recorded := lacking & self.schemaless:
            return (
                f"{shown(path)}, which none of the latest calls of {listed(recorded)} has (judged "
                "from recorded calls, as there is no schema)"
            )
        if len(lacking) > 1:
            return f"{shown(path)}, which {listed(lacking)} do not take"
        fields = self.review.schemas.fields(lacking, path[:-1])
        taken = f"{listed(fields, 12) if fields else 'none'}{' there' if path[:-1] else ''}"
        return f"{shown(path)}, which {listed(lacking)} does not take (it takes {taken})"

    def _change(self, miss: _Miss) -> str:
        path = miss.read.path
        if meant := self.meant(path):
            return f"{shown((*path[:-1], meant))} for {shown(path)}"
        if miss.is_dead:
            return f"the right argument for {shown(path)}"
        return f"a has() test before {shown(path)}"

    def _mended(self, source: str, misses: list[_Miss]) -> tuple[str | None, bool]:
        """And whether it has gained a `has()`. A correction can bring another miss to light, so
        each is judged again."""
        is_guarded = False
        for _ in range(_MOST_CORRECTIONS):
            miss = misses[0]
            if meant := self.meant(miss.read.path):
                source = renamed(source, miss.read.path, meant)
            elif not miss.is_dead and (tested := guarded(source, miss.read)):
                source, is_guarded = tested, True
            elif rest := pruned(source, partial(self._never_applies, misses=misses)):
                source = rest
            else:
                break
            try:
                misses = self.misses(source)
            except cel.CelSourceError:  # it has outgrown the parser's limits
                break
            if not misses:
                return source, is_guarded
        return None, False

    def _never_applies(self, tree: Node, misses: list[_Miss]) -> bool:
        """Then removing the rule changes no decision. An error makes Ask and Refuse apply."""
        if self.rule.has_approval_settings:
            return False
        dead = {miss.read.path for miss in misses if miss.is_dead}
        dead = {path for path in dead if not self.recorded_for(path)}  # a sample proves nothing
        if self.rule.action is not Action.ALLOW:
            return any(len(path) == 1 for path in dead & needed_by(tree))
        strict = [term for term in terms_of(tree, "&&") if not any(map(_is_lazy, cel.walk(term)))]
        failing = {read.path for term in strict for read in reads_of(term) if not read.is_test}
        return bool(dead & (needed_by(tree) | failing))


def _is_lazy(node: Node) -> bool:
    """Whether it can be true though a part of it errors."""
    return isinstance(node, Conditional | Macro) or (
        isinstance(node, Binary) and node.operator in ("&&", "||")
    )


def _abridges(one: str, other: str) -> bool:
    """`repo` and `repository`; but `amount_cents` is something else than `amount`."""
    short, long = sorted((one.lower(), other.lower()), key=len)
    return (
        len(short) >= _SHORTEST_STEM
        and long.startswith(short)
        and long[len(short) :].isalpha()
        and len(words_of(one)) == len(words_of(other))
    )
