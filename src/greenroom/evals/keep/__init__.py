"""Turns a conversation into cases, without ever making a bug the expectation."""

from greenroom.evals.keep.doubts import doubt
from greenroom.evals.keep.outlines import Expectation
from greenroom.evals.keep.plan import KeepPlan, plan_checks, plan_keep

__all__ = ["Expectation", "KeepPlan", "doubt", "plan_checks", "plan_keep"]
