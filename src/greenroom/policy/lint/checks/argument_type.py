"""`argument-type`: the condition compares text with a number."""

from collections.abc import Iterator

from greenroom.cel.tree import Constant
from greenroom.policy.lint import fixes
from greenroom.policy.lint.comparisons import ORDERINGS, Comparison, comparisons_of
from greenroom.policy.lint.facts import ArgumentPath
from greenroom.policy.lint.fixes import Splice
from greenroom.policy.lint.reads import shown
from greenroom.policy.lint.review import Finding, Review
from greenroom.policy.lint.sample import Question
from greenroom.policy.lint.schemas import Functions
from greenroom.policy.lint.wording import listed, named, on_error
from greenroom.policy.rules import Rule

_EXACT_IN_A_DOUBLE = 2**53


def questions(review: Review) -> Iterator[Question]:
    """Recorded calls are read only where they could change the verdict."""
    for rule in review.in_catalog:
        for one in comparisons_of(rule.when) if rule.when else ():
            is_said = bool(_at_odds(review, rule, one))
            if is_said == one.is_quoted:
                yield Question(_taking(review, rule, one.path), one.path)


def check(review: Review) -> Iterator[Finding]:
    for rule in review.in_catalog:
        comparisons = comparisons_of(rule.when) if rule.when else ()
        if faults := [(one, why) for one in comparisons if (why := _fault(review, rule, one))]:
            yield _finding(review, rule, faults)


def _taking(review: Review, rule: Rule, path: ArgumentPath) -> Functions:
    """The functions from which the condition may get the argument."""
    stances = review.schemas.stances(review.matched(rule), path)
    return review.tested(rule) & (stances.takes | stances.unknown)


def _at_odds(review: Review, rule: Rule, one: Comparison) -> Functions:
    """The functions whose schema gives the argument in the other form. Quotes are a fault only
    where no function could need them."""
    matched, taking = review.matched(rule), _taking(review, rule, one.path)
    if not one.is_quoted:
        return taking & review.schemas.allowing_text(matched, one.path)
    is_sure = taking <= review.schemas.numeric(matched, one.path) and not review.unlisted(rule)
    return taking if is_sure else frozenset()


def _fault(review: Review, rule: Rule, one: Comparison) -> str | None:
    at_odds = _at_odds(review, rule, one)
    giving = _taking(review, rule, one.path) & review.sample.giving_text(one.path)
    if one.is_quoted:
        why = f"as text, but the schema of {listed(at_odds)} says a number" if at_odds else None
        return None if giving else why
    if at_odds:
        return f"as a number, but the schema of {listed(at_odds)} allows text"
    if giving:
        return f"as a number, but recorded calls of {listed(giving)} gave it as text"
    return None


def _finding(review: Review, rule: Rule, faults: list[tuple[Comparison, str]]) -> Finding:
    assert rule.when is not None
    found = [one for one, _ in faults]
    effects = []
    if any(one.operator in ORDERINGS for one in found):
        effects.append(f"Text cannot be ordered against a number: {on_error(rule)}.")
    if any(one.operator not in ORDERINGS for one in found):
        effects.append("Text never equals a number, and no error says so: '5' == 5 is false.")
    converted = [_converted(rule.when, one) for one in found if not one.is_quoted]
    unquoted = [splice for one in found if one.is_quoted for splice in _unquoted(one)]
    changes = ", and ".join(
        f"{listed(list(dict.fromkeys(splice.text for splice in splices)))} {how}"
        for splices, how in ((converted, "to read both"), (unquoted, "without quotes"))
        if splices
    )
    said = "; and ".join(dict.fromkeys(f"{shown(one.path)} {why}" for one, why in faults))
    message = f"{named(rule)} tests {said}. {' '.join(effects)} Write {changes}"
    mended = fixes.spliced(rule.when, converted + unquoted)
    return Finding(rule, message, fixes.rewrite(review.facts, rule, mended, changes))


def _converted(source: str, comparison: Comparison) -> Splice:
    """A double would make neighbours of a long id equal to it."""
    numbers = [one.value for one in comparison.against if isinstance(one, Constant)]
    is_long = any(isinstance(one, int) and abs(one) >= _EXACT_IN_A_DOUBLE for one in numbers)
    start, end = comparison.read.start, comparison.read.end
    return Splice(start, end, f"{'int' if is_long else 'double'}({source[start:end]})")


def _unquoted(comparison: Comparison) -> list[Splice]:
    constants = (one for one in comparison.against if isinstance(one, Constant))
    return [Splice(one.start, one.end, one.value) for one in constants]
