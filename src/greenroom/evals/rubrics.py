"""A rubric's verdict: from a model, or from the recording of one."""

from greenroom.core.codec import digest
from greenroom.evals.cassettes.format import Judged
from greenroom.evals.cassettes.staleness import Staleness
from greenroom.evals.checks import UnjudgedError, Verdict, rubric_messages, verdict_in
from greenroom.evals.playback import Playback
from greenroom.runtime.ports import ModelError, ModelRequest, Models, SetupError
from greenroom.spec.agent import SCRIPTED, Agent
from greenroom.spec.checks import Rubric


class Rubrics:
    def __init__(
        self, playback: Playback, models: Models | None, own_model: str | None, *, is_fresh: bool
    ) -> None:
        self._playback, self._models, self._is_fresh = playback, models, is_fresh
        self._own_model = None if own_model == SCRIPTED else own_model
        self.verdicts: list[Judged] = []

    async def verdict(self, check: Rubric, transcript: str) -> Verdict:
        about = digest([check.model, transcript])[:16]
        if self._models is None:
            found = self._recorded(check.rubric, about)
        else:
            found = await self._asked(self._models, check, transcript)
        self.verdicts.append(Judged(check.rubric, about, found.passed, found.reason))
        return found

    def _recorded(self, rubric: str, about: str) -> Verdict:
        playback = self._playback
        for one in playback.cassette.verdicts:
            if one.rubric == rubric:
                if one.about != about and not self._is_fresh:
                    what = "a rubric's verdict is about another conversation, or by another model"
                    playback.stale = playback.stale or Staleness([what], [])
                return Verdict(one.passed, one.reason)
        playback.falls_short = True
        raise UnjudgedError("the recording has no verdict on this rubric")

    async def _asked(self, models: Models, check: Rubric, transcript: str) -> Verdict:
        model = check.model or self._own_model
        if model is None:
            raise UnjudgedError("no model is there to judge it; give the check a `model`")
        judge = Agent.model_construct(model=model)
        request = ModelRequest("rubric", judge, rubric_messages(check.rubric, transcript), ())
        try:
            return verdict_in((await models.reply(request)).message.text or "")
        except (ModelError, SetupError) as error:
            raise UnjudgedError(str(error)) from None
