"""What went wrong in an attempt, in plain words."""

import os
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from pydantic_ai import exceptions as ai

from greenroom.connectors.models.attempt import AttemptError

LONGEST_QUOTE = 400
_PASSING = (408, 409, 429)
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_SHORTEST_SECRET = 8  # `none` and `x` stand in for keys, and are parts of words too


def failure_of(error: Exception, url: str | None, environment: Mapping[str, str]) -> AttemptError:
    server = urlsplit(url or "").netloc.rpartition("@")[2] or "the provider"
    if isinstance(error, TimeoutError | ai.ModelRequestTimeout) or _is_time_out(error):
        text = f"{server} gave no answer in time; see `settings.timeout`"
        return AttemptError(text, True, cause="timeout")
    if isinstance(error, ai.ModelHTTPError):
        status = error.status_code
        text = f"{server} {_meaning(error)} (HTTP {status})"
        # The words of a 401 quote part of the key.
        if status != 401 and (words := _quoted(_words(error.body), environment)):
            text += f": {words}"
        return AttemptError(text, _may_pass(error), error.retry_after)
    if isinstance(error, ai.ModelConnectionError):
        cause = _quoted(str(_first_cause(error)), environment)
        return AttemptError(f"the connection to {server} failed: {cause or 'it closed'}", True)
    if isinstance(error, ai.ModelRateLimitError | ai.ModelUnavailableError | ai.ModelServerError):
        words = _quoted(_words(error.body) or str(error), environment)
        return AttemptError(f"{server} reported an error: {words}", True, error.retry_after)
    if isinstance(error, ai.ContentFilterError):
        return AttemptError("the provider withheld the answer", cause="withheld")
    body = error.body if isinstance(error, ai.ModelAPIError) else None
    if isinstance(body, dict) and body.get("error"):  # as gateways send with a status of 200
        return AttemptError(f"{server} reported an error: {_quoted(_words(body), environment)}")
    words = _quoted(str(error).partition("\n")[0], environment)
    if isinstance(error, ai.UserError):
        return AttemptError(f"the request cannot be sent: {words}")
    fix = "check that the base URL and the provider's name fit the server"
    return AttemptError(f"{server} sent what is no model's reply; {fix} ({words})")


def without_secrets(text: str, environment: Mapping[str, str]) -> str:
    for name, value in [*environment.items(), *os.environ.items()]:
        if _SECRET_NAME.search(name) and len(value.strip()) >= _SHORTEST_SECRET:
            text = text.replace(value.strip(), f"[{name}]")
    return text


def _may_pass(error: ai.ModelHTTPError) -> bool:
    if error.provider_retry_hint is not None:
        return error.provider_retry_hint
    is_passing = error.status_code in _PASSING or error.status_code >= 500
    return is_passing and not isinstance(error, ai.ModelQuotaExceededError)


def _is_time_out(error: Exception) -> bool:
    return isinstance(error, ai.ModelTimeoutError) and not isinstance(error, ai.ModelHTTPError)


def _meaning(error: ai.ModelHTTPError) -> str:
    if isinstance(error, ai.ModelContextWindowExceededError):
        return "finds the conversation too long; lower `loop.history`"
    if isinstance(error, ai.ModelQuotaExceededError):
        return "says that the account's quota is used up"
    meanings = {
        401: "did not accept the key",
        403: "does not let this key use the model",
        404: "knows no such model or path",
        408: "timed out",
        429: "is limiting the rate of requests",
    }
    usual = "had an error" if error.status_code >= 500 else "refused the request"
    return meanings.get(error.status_code, usual)


def _words(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or "")


def _quoted(text: str, environment: Mapping[str, str]) -> str:
    words = " ".join(without_secrets(text, environment).split())
    words = "".join(letter for letter in words[: LONGEST_QUOTE + 1] if letter.isprintable())
    return words if len(words) <= LONGEST_QUOTE else words[:LONGEST_QUOTE] + "…"


def _first_cause(error: BaseException) -> BaseException:
    while error.__cause__ is not None and str(error.__cause__):
        error = error.__cause__
    return error
