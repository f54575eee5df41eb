"""What the lint knows besides the policy, and what it says."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from greenroom.core.message import Json
from greenroom.policy.rules import Rule
from greenroom.spec.catalog import Catalog

Code: TypeAlias = Literal[
    "hidden",
    "no-function",
    "unknown-argument",
    "host-tools",
    "stale-shadow",
    "unused",
    "argument-type",
]
# Keys from the top of a call's arguments; None stands for any item of a list.
ArgumentPath: TypeAlias = tuple[str | None, ...]

_LONGEST_NAME = 64


class Seen(NamedTuple):
    """Of one function's recorded calls."""

    names: Collection[str] = ()  # the top-level keys for which `is_name` holds
    as_text: Collection[ArgumentPath] = ()  # of the arguments asked about, those given as text


def is_name(key: str) -> bool:
    """Any other key may be content, as in a map by e-mail address."""
    return len(key) <= _LONGEST_NAME and key.isascii() and key.isidentifier()


@dataclass(frozen=True)
class Facts:
    """The callables read files or the store, so a check calls them only when it needs them."""

    catalog: Catalog
    plugin: str  # the name of the plugin that the catalog belongs to
    functions: Collection[str]  # those that the plugin declares, and those that traces hold
    unlisted_sources: Collection[str]  # whose functions are not known without starting them
    schema_of: Callable[[str], Json]  # a function's input schema, or None
    # What the latest recorded calls of these functions show, given the arguments to look at.
    seen_in_calls: Callable[[Mapping[str, Collection[ArgumentPath]]], Mapping[str, Seen]]
    called_since: Callable[[int], Collection[str]]  # the functions called since then
    history_days: int | None  # the tenant's retention; None when it keeps jobs for ever
    # The command line for the words after `greenroom`, quoted, for this plugin, tenant and draft.
    command: Callable[..., str]
    now: int
    # When a shadow rule first recorded a call, since it last was enforced or decided otherwise.
    first_watched: Callable[[Rule], int | None]
    is_draft: bool = False  # the policy is a file, in which a rule is moved by hand
    is_thorough: bool = False  # take as long as `unused` needs
    audiences: Callable[[], Collection[str]] = tuple  # each `user:NAME` and `team:NAME` there is
    description_of: Callable[[str], str] = lambda _function: ""


class LintWarning(Struct):
    code: Code
    rule: str
    title: str  # as in "Hidden by an earlier rule"
    match: str
    message: str  # begins with the rule's id
    fix: str  # one command


class Linted(Struct):
    warnings: list[LintWarning]  # in the order of the rules
    rules: int  # that were checked
    functions: int
    notes: list[str]  # what the lint could not know, and how far back it read
