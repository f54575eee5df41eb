"""How one attempt at a model call fails."""

from greenroom.runtime.ports import ModelCause


class AttemptError(Exception):
    def __init__(
        self,
        text: str,
        may_pass: bool = False,
        retry_after: float | None = None,
        cause: ModelCause | None = None,
    ) -> None:
        super().__init__(text)
        self.may_pass = may_pass  # trying again can mend it
        self.retry_after = retry_after
        self.cause = cause
