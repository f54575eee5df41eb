"""The Jinja environment and the stylesheet that every page shares."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from greenroom.core import figures, phrasing
from greenroom.reports.coverage import wording

# Control characters, overrides of the writing direction, and halves of a surrogate pair
_UNSHOWABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@cache
def environment() -> Environment:
    """Escapes every value, and has the figures and the wording as filters."""
    shared = Environment(
        loader=PackageLoader("greenroom.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_showable,
    )
    shared.filters.update(
        amount=figures.amount,
        counted=figures.count,
        number="{:,.0f}".format,
        percent=figures.percent,
        points=figures.points,
        tenths=_tenths,
        few=phrasing.few,
        failure_label=wording.failure_label,
        status_label=wording.status_label,
        moment=figures.moment,
        abridged=phrasing.abridged,
        shortened=phrasing.shortened,
        window=wording.window,
    )
    return shared


def markup(template: str, **context: object) -> Markup:
    """A rendered template, to be placed in another."""
    return Markup(environment().get_template(template).render(context))


@cache
def stylesheet() -> str:
    loader = PackageLoader("greenroom.reports", "static")
    sheets = ("greenroom.css", "explain.css", "release.css")
    return "\n".join(loader.get_source(environment(), sheet)[0] for sheet in sheets)


def standalone(template: str, **context: object) -> str:
    """A page that extends standalone.html: it holds its styles, and may load or run nothing."""
    digest = b64encode(sha256(stylesheet().encode()).digest()).decode()
    return str(markup(template, stylesheet=Markup(stylesheet()), style_digest=digest, **context))


def _showable(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return _UNSHOWABLE.sub("\ufffd", value)
    return value


def _tenths(value: float) -> str:
    return "<0.1" if 0 < value < 0.05 else f"{value:,.1f}".removesuffix(".0")
