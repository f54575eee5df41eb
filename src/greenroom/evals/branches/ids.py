"""A branch's id is made of names alone, so that no other edit changes it."""

from typing import Literal

from greenroom.runtime.flow.interpreter import Turn


def of_turn(flow: str, turn: Turn) -> str:
    return f"flow:{flow}:{turn.step}:{turn.point}:{'yes' if turn.taken else 'no'}"


def of_loop_rule(agent: str, rule: str) -> str:
    return f"agent:{agent}:loop:{rule}"


def of_hook(agent: str, stage: str, hook: str, *, acts: bool) -> str:
    return f"agent:{agent}:{stage}:{hook}:{'acts' if acts else 'lets-through'}"


def of_rule(rule: str, way: Literal["applies", "does-not-apply", "approved", "denied"]) -> str:
    return f"rule:{rule}:{way}"
