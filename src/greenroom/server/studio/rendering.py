"""The studio's templates, which may use the reports' macros and filters."""

from functools import cache
from urllib.parse import quote, urlencode

from jinja2 import ChoiceLoader, Environment, PackageLoader

from greenroom.core import access
from greenroom.reports import run_wording, templating


def url(path: str, /, *parts: object, **query: object) -> str:
    """`url("/studio/debug", job_id, step=3)`. Parts are quoted; empty values are left out."""
    address = "/".join([path, *(quote(str(part), safe="") for part in parts)])
    given = {key: value for key, value in query.items() if value not in (None, "", [])}
    return f"{address}?{urlencode(given, doseq=True)}" if given else address


def _sentence(message: str) -> str:
    """With a capital, unless it starts with a function's name or the like."""
    is_word = message.partition(" ")[0].isalpha()
    return message[:1].upper() + message[1:] if is_word else message


@cache
def environment() -> Environment:
    shared = templating.environment()
    assert shared.loader is not None
    studio = shared.overlay(loader=ChoiceLoader([PackageLoader(__package__), shared.loader]))
    studio.globals = {**shared.globals, "url": url, "access": access, "run_wording": run_wording}
    studio.filters = {**shared.filters, "sentence": _sentence}
    return studio


def compile_templates() -> None:
    """Ahead of the first page, which would otherwise wait for its own."""
    for name in environment().list_templates():
        environment().get_template(name)


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)
