"""Secrets and personal details, turned into consistent placeholders."""

from greenroom.core.redaction.kinds import Kind
from greenroom.core.redaction.redactor import Redactor, Replacement, is_secret

__all__ = ["Kind", "Redactor", "Replacement", "is_secret"]
