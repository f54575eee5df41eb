"""What the edge could compare now."""

from msgspec import Struct

from greenroom.app.comparing.cases import comparable
from greenroom.app.comparing.drafts import usual_baseline, version_of
from greenroom.app.context import Context
from greenroom.app.operation import Nothing, operation
from greenroom.app.plugins.versions import DRAFT, opened
from greenroom.core.access import VIEW


class Choices(Struct):
    baseline: str
    is_unchanged: bool  # the draft is that very revision
    cases: dict[str, int]  # how many each agent and flow has, of those in both versions


@operation("compare.choices", VIEW)
def comparison_choices(context: Context, _request: Nothing) -> Choices:
    """What the draft would be compared with, and on how many cases. Nothing is run."""
    baseline = version_of(context, usual_baseline(context, for_own_folder=True))
    draft = version_of(context, opened(context, DRAFT))
    return Choices(baseline.label, baseline.revision == draft.revision, comparable(baseline, draft))
