"""Why a change needs a second admin. docs/four-eyes.md states what is judged, and the limits."""

from greenroom.policy.weakening.judgement import weakenings
from greenroom.policy.weakening.succession import Succession

__all__ = ["Succession", "weakenings"]
