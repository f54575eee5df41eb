"""The operation that has a model draft a rule from a sentence."""

import asyncio
import os
from collections.abc import Callable

from greenroom.app.context import Context
from greenroom.app.drafting.model import model_to_use
from greenroom.app.drafting.plans import (
    Filed,
    Filing,
    Sentence,
    cannot_be_said,
    checked_sentence,
    file_plan,
    judged,
)
from greenroom.app.operation import Name, operation
from greenroom.app.policy.drafts import saved_version
from greenroom.app.policy.linting import lint_facts
from greenroom.core.access import ADMINISTER
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.message import Message
from greenroom.core.phrasing import shortened
from greenroom.policy.drafting import prompt
from greenroom.policy.drafting.answers import (
    LONGEST_ANSWER,
    BadAnswerError,
    Declined,
    Proposal,
    read_answer,
)
from greenroom.policy.drafting.sentences import beyond_rules

ATTEMPTS = 3
_MOST_MINUTES = 9  # for them all: a client of the edge waits for ten


class DraftRequest(Sentence):
    model: Name | None = None  # an edge refuses it


@operation("policy.draft", ADMINISTER)
def draft_rule(context: Context, request: DraftRequest) -> Filed:
    """Have a model write the rule that a sentence says, check it, and file its plan as a change
    request. The model is sent the sentence and a part of the catalog."""
    sentence = checked_sentence(request.sentence)
    model = model_to_use(context, request.model)
    messages = _opening(context, sentence)
    context.record("toolpolicy.draft", model)
    with context.progress.stage(f"Asking {model}", None):
        proposal, attempts = asyncio.run(
            _conversation(model, messages, lambda text: _verdict(context, sentence, text))
        )
    filing = Filing(sentence=sentence, rule=proposal, dry_run=request.dry_run)
    return file_plan(context, filing, model, attempts)


def _opening(context: Context, sentence: str) -> list[Message]:
    levels = saved_version(context).policy.levels
    with lint_facts(context) as facts:
        if not facts.functions:
            fix = "add a source to tools.yaml, or import traces; a source is listed once it has run"
            raise GreenroomError.of("no-function", "the catalog has no function to rule on", fix)
        names = prompt.nearest_first(sentence, facts)
        catalog = prompt.catalog_text(names, facts)
    if why := beyond_rules(sentence, catalog.split()):  # whichever argument a rule might read
        raise cannot_be_said(why)
    return prompt.opening(catalog, sentence, levels, context.limits)


def _verdict(context: Context, sentence: str, text: str) -> Proposal | list[str]:
    """The rule, or the mistakes to tell the model of."""
    try:
        answer = read_answer(text)
    except BadAnswerError as error:
        return [str(error)]
    if isinstance(answer, Declined):
        raise cannot_be_said(f"the model says “{shortened(answer.why, 300)}”")
    with lint_facts(context) as facts:
        return judged(context, answer.rule(sentence), facts) or answer


async def _conversation(
    model: str, messages: list[Message], verdict: Callable[[str], Proposal | list[str]]
) -> tuple[Proposal, int]:
    from greenroom.connectors.models import LiveModels  # no other policy command needs these
    from greenroom.runtime.ports import ModelError, ModelRequest, SetupError
    from greenroom.spec.agent import Agent, ModelSettings

    settings = ModelSettings(max_tokens=4000, timeout="4m")
    agent, models = Agent(model=model, settings=settings), LiveModels(os.environ)
    deadline = asyncio.get_running_loop().time() + _MOST_MINUTES * 60
    try:
        for attempt in range(1, ATTEMPTS + 1):
            async with asyncio.timeout_at(deadline):
                reply = await models.reply(ModelRequest(f"draft{attempt}", agent, messages, ()))
            text = reply.message.text or ""
            found = ["the answer was cut off"] if reply.is_cut_off else verdict(text)
            if isinstance(found, Proposal):
                return found, attempt
            mistakes = found
            said = Message("assistant", text[:LONGEST_ANSWER] or "(nothing)")
            messages = [*messages, said, prompt.correction(mistakes)]
    except (ModelError, SetupError) as error:
        raise GreenroomError.of("model-failed", str(error)) from None
    except TimeoutError:
        message = f"{model} gave no valid rule within {_MOST_MINUTES} minutes"
        raise GreenroomError.of("model-failed", message, "try again, or another model") from None
    finally:
        await models.close()
    message = f"{model} gave no valid rule in {ATTEMPTS} attempts, so nothing was filed"
    fix = "name the function and its argument in the sentence, or write the rule yourself"
    last = (Diagnostic("bad-draft", f"in its last answer, {one}") for one in mistakes)
    raise GreenroomError(Diagnostic("no-draft", message, fix=fix), *last)
