"""Notes on names that fit nothing, in the parts of a policy that get no warnings."""

from collections import defaultdict
from collections.abc import Iterator

from greenroom.core.approval_settings import nobody_is, people_named
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.function import ASK_A_PERSON
from greenroom.policy.lint.facts import ArgumentPath
from greenroom.policy.lint.guesses import Guesses
from greenroom.policy.lint.review import Review
from greenroom.policy.lint.schemas import Functions, Schemas
from greenroom.policy.lint.wording import listed, named
from greenroom.policy.rules import Earlier, Rule
from greenroom.policy.state import fits_step


def notes(review: Review) -> Iterator[str]:
    facts, guesses = review.facts, Guesses(review)
    for rule in review.policy.rules if review.functions else ():
        if rule.plugin in (None, facts.plugin) and not rule.has_ended(facts.now):
            yield from _of_match(review, rule, guesses)
            yield from _of_arguments(review, rule)
            yield from _of_steps(review, rule, guesses)
    yield from _of_levels(review)
    yield from _of_people(review)


def _of_match(review: Review, rule: Rule, guesses: Guesses) -> Iterator[str]:
    if not (rule.origins or rule.sequence) or review.matched(rule) or review.may_match_more(rule):
        return
    said = f"{named(rule)} never applies: no function in the catalog fits its pattern"
    if review.fitting(rule.match):
        yield f"{said} and kinds."
    else:
        yield _offering(said, _pattern_for(rule.match, guesses))


def _of_arguments(review: Review, rule: Rule) -> Iterator[str]:
    if not (rule.origins or rule.confirm) or review.unlisted(rule):
        return
    schemas, functions = review.schemas, review.matched(rule)
    paths = [(name, _path_of(schemas, functions, name), True) for name in rule.origins]
    paths += [(rule.confirm, (rule.confirm,), False)] if rule.confirm else []
    for name, path, is_origin in paths:
        takes, lacks, unknown = schemas.stances(functions, path)
        if takes or unknown or not lacks:
            continue
        setting, effect = (
            ("origins", "that origin is never checked")
            if is_origin
            else ("confirm", "a person types the function's name in its place")
        )
        said = (
            f"{named(rule)} names {name!r} in `{setting}`, which is no argument of "
            f"{listed(functions)}, so {effect}"
        )
        yield _offering(said, did_you_mean(str(path[-1]), schemas.fields(functions, path[:-1])))


def _path_of(schemas: Schemas, functions: Functions, dotted: str) -> ArgumentPath:
    """Up to the first key that no schema lists. As in `values_at`, lists are passed through, and
    a key may hold dots."""
    above: ArgumentPath = ()
    while dotted not in (fields := schemas.fields(functions, above)):
        first, _, dotted = dotted.partition(".")
        above += (first,)
        if first not in fields or not dotted:
            return above
        if schemas.fields(functions, (*above, None)):
            above += (None,)
    return (*above, dotted)


def _of_steps(review: Review, rule: Rule, guesses: Guesses) -> Iterator[str]:
    for number, step in enumerate(rule.sequence, 1):
        if _may_fit(review, step):
            continue
        parts = {"match": step.match, "class": step.function_class, "level": step.level}
        written = ", ".join(f"{key}: {value}" for key, value in parts.items() if value)
        said = (
            f"{named(rule)} never applies: no function in the catalog fits step {number} of its "
            f"sequence ({written})"
        )
        pattern = step.match or "*"
        yield _offering(said, None if review.fitting(pattern) else _pattern_for(pattern, guesses))


def _may_fit(review: Review, step: Earlier) -> bool:
    pattern = step.match or "*"
    if review.facts.unlisted_sources if pattern == "*" else review.may_fit_more(pattern):
        return True
    functions = map(review.facts.catalog.function, (ASK_A_PERSON, *review.fitting(pattern)))
    return any(fits_step(step, function, review.policy) for function in functions)


def _of_levels(review: Review) -> Iterator[str]:
    levels = review.policy.levels
    strays = defaultdict(set)
    for name, spec in review.facts.catalog.specs.items():
        if spec.level is not None and spec.level not in levels:
            strays[spec.level].add(name)
    for level, names in sorted(strays.items()):
        said = (
            f"The level {level!r}, which tools.yaml gives {listed(names)}, is not among the "
            f"policy's levels, so it counts as the highest, {levels[-1]!r}"
        )
        yield _offering(said, did_you_mean(level, levels))


def _of_people(review: Review) -> Iterator[str]:
    policy, now = review.policy, review.facts.now
    written = {"The tenant's ladder": policy.escalation or ()} | {
        named(rule): (*rule.deciders, *(rule.escalation or ()))
        for rule in policy.rules
        if (rule.deciders or rule.escalation) and not rule.has_ended(now)
    }
    wanted = [(where, who) for where, some in written.items() for who in people_named(some)]
    known = review.facts.audiences() if wanted else ()
    for where, who in wanted:
        if who not in known:
            message, fix = nobody_is(who)
            yield f"{where} names {who}, but {message}; {did_you_mean(who, known) or f'{fix}.'}"


def _pattern_for(pattern: str, guesses: Guesses) -> str | None:
    meant = guesses.meant(pattern)[:3]
    return f"did you mean {' or '.join(map(repr, meant))}?" if meant else None


def _offering(said: str, question: str | None) -> str:
    return f"{said}; {question}" if question else f"{said}."
