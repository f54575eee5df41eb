"""What every sealed report has, and what makes a kind of report verifiable."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from msgspec import Struct


class Provenance(Struct, frozen=True, kw_only=True):
    run_id: str
    generated_at: str  # RFC 3339
    commit: str | None  # None outside a git repository
    uncommitted_changes: bool | None
    command: str  # with no secret and no path of the machine
    greenroom: str  # its version
    renderer: str  # a digest of the code that drew the report's other forms


class Retention(Struct, frozen=True, kw_only=True):
    retention_class: Literal["release_evidence", "local_ephemeral"]
    contains_provider_output: bool
    safe_to_archive: bool
    redaction_required_before_share: bool


RELEASE_EVIDENCE = Retention(
    retention_class="release_evidence",
    contains_provider_output=False,
    safe_to_archive=True,
    redaction_required_before_share=False,
)
LOCAL_EPHEMERAL = Retention(
    retention_class="local_ephemeral",
    contains_provider_output=True,
    safe_to_archive=False,
    redaction_required_before_share=True,
)


class Sealed(Struct, kw_only=True):
    schema: str
    provenance: Provenance
    retention: Retention


S = TypeVar("S", bound=Sealed)


@dataclass(frozen=True, kw_only=True)
class ReportKind(Generic[S]):
    """What `recompute` gives is part of the schema: a report that was sealed under an id must
    verify under it for good."""

    schema: str
    name: str  # its file is NAME.json, and the studio shows it with studio/sealed/NAME.html
    title: str
    type: type[S]
    retention: Retention
    recompute: Callable[[S], S]  # the same report, each total and verdict made anew from its rows
    passed: Callable[[S], bool]
    summary: Callable[[S], str]  # its verdict, in a sentence
    renderings: Mapping[str, Callable[[S], str]] = field(default_factory=dict)  # by suffix
    fixed_forms: tuple[str, ...] = ()  # of those, the ones whose text is part of the schema too


class InconsistentError(ValueError):
    """`recompute` raises it for rows that cannot all be true, such as one that is repeated."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field
