"""An agent file's `harness`: the program that is the agent, in place of a model."""

import posixpath
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from greenroom.spec.approval import Length
from greenroom.spec.base import Authored, MistakeError, OneOrMore
from greenroom.spec.tools import Address, Headers, Passed

FUNCTION_IN_A_FILE = re.compile(r".+\.py:[^\W\d]\w*")
_PROVIDERS_OWN = re.compile(r"(OPENAI|ANTHROPIC)_(API_KEY|AUTH_TOKEN|BASE_URL|API_BASE|API_URL)")
_WAYS = ("command", "python", "url")


def _argv(value: Any) -> Any:
    if isinstance(value, str):
        fix = f"write [{', '.join(value.split())}]; no shell reads it"
        raise MistakeError("wrong-type", "the command is one text, where a list is expected", fix)
    if isinstance(value, list):
        return [str(one) if type(one) in (int, float) else one for one in value]
    return value


def _not_a_providers(name: str) -> str:
    if _PROVIDERS_OWN.fullmatch(name):
        message = f"{name} is set for the harness, to reach the gateway"
        raise MistakeError("conflict", message, "take it out, and set it where Greenroom runs")
    return name


def _inside_the_plugin(path: str) -> str:
    plain = posixpath.normpath(path)
    if plain.startswith(("/", "../")) or plain in (".", ".."):
        fix = "name a file or a folder inside it, as in prompts/"
        raise MistakeError("bad-value", f"{path!r} is not in the plugin's folder", fix)
    return plain


class Harness(Authored):
    command: Annotated[list[str] | None, BeforeValidator(_argv)] = None
    python: str | None = None  # FILE:FUNCTION
    url: Address | None = None
    own_tools: Literal["safe"] | None = None  # its ungated tools may run during a replay
    files: Annotated[list[Annotated[str, AfterValidator(_inside_the_plugin)]], OneOrMore] = []
    env: Annotated[list[Annotated[Passed, AfterValidator(_not_a_providers)]], OneOrMore] = []
    headers: Headers = {}  # each to the name of the variable that holds its value
    timeout: Length = "10m"  # of the session, less the time that it waits for people
    stream_timeout: Length = "5m"  # of one model call

    @model_validator(mode="after")
    def _is_started_one_way(self) -> Self:
        given = [key for key in _WAYS if getattr(self, key) is not None]
        fix = f"give exactly one of {', '.join(_WAYS)}"
        if not given:
            raise MistakeError("missing-key", "the harness does not say how it is started", fix)
        if len(given) > 1:
            raise MistakeError("conflict", f"the harness has {' and '.join(map(repr, given))}", fix)
        if self.command == []:
            raise MistakeError("bad-value", "the command is empty", "name a program", "command")
        if self.python is not None and not FUNCTION_IN_A_FILE.fullmatch(self.python):
            fix = "write FILE:FUNCTION, as in agent.py:answer"
            raise MistakeError("bad-value", f"{self.python!r} names no function", fix, "python")
        for key in ("env", "files") if self.url else ("headers",):
            if getattr(self, key):
                message = f"{key!r} does not go with {given[0]!r}"
                raise MistakeError("conflict", message, "remove it", key)
        return self

    @property
    def python_file(self) -> str | None:
        return self.python and posixpath.normpath(self.python.rpartition(":")[0])

    @property
    def way(self) -> str:
        """Shown to those without `content` too, so it holds no argument and no address."""
        if self.command:
            return self.command[0].rpartition("/")[2]
        return self.python or "url"
