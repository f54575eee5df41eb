"""Keeps what exceptions say out of Temporal's history, as it may quote content."""

from temporalio.api.failure.v1 import Failure
from temporalio.converter import DefaultFailureConverter, PayloadConverter


class Wordless(DefaultFailureConverter):
    """A failure keeps its kind and its exception's class. The node's log has the rest."""

    def to_failure(
        self, exception: BaseException, payload_converter: PayloadConverter, failure: Failure
    ) -> None:
        super().to_failure(exception, payload_converter, failure)
        for part in ("stack_trace", "cause", "encoded_attributes"):
            failure.ClearField(part)
        for kind in ("application_failure_info", "canceled_failure_info"):
            if failure.HasField(kind):
                getattr(failure, kind).ClearField("details")
        failure.message = "see the node's log"
