"""Each kind of sealed report, by its schema id."""

from typing import Any

from greenroom.core.sealed import ReportKind
from greenroom.reports.corpus.authoring_eval_kind import AUTHORING_EVAL
from greenroom.reports.corpus.scorecard_kind import SCORECARD
from greenroom.reports.release.kind import RELEASE

_ALL: list[ReportKind[Any]] = [RELEASE, SCORECARD, AUTHORING_EVAL]
KINDS = {kind.schema: kind for kind in _ALL}
