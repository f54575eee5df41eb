"""The studio's templates, which may use the reports' macros and filters."""

from functools import cache
from urllib.parse import quote, urlencode

from jinja2 import ChoiceLoader, Environment, PackageLoader

from greenroom.core import access
from greenroom.reports import templating


def url(path: str, /, *parts: object, **query: object) -> str:
    """`url("/studio/debug", job_id, step=3)`. Parts are quoted; empty values are left out."""
    address = "/".join([path, *(quote(str(part), safe="") for part in parts)])
    given = {key: value for key, value in query.items() if value not in (None, "", [])}
    return f"{address}?{urlencode(given, doseq=True)}" if given else address


@cache
def environment() -> Environment:
    shared = templating.environment()
    assert shared.loader is not None
    studio = shared.overlay(loader=ChoiceLoader([PackageLoader(__package__), shared.loader]))
    studio.globals = {**shared.globals, "url": url, "access": access}
    return studio


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)
