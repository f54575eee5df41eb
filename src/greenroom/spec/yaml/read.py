"""YAML 1.2 or JSON text to documents."""

import json
from collections.abc import Iterator
from typing import Any

import yaml
from yaml.reader import ReaderError

from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.yaml import syntax
from greenroom.spec.yaml.compose import Composer, too_deep, too_large
from greenroom.spec.yaml.document import Document
from greenroom.spec.yaml.json_events import json_events
from greenroom.spec.yaml.scalars import join_surrogates

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# The parsers break lines at these, as YAML 1.1 did. Noncharacters stand in while they parse.
_OLD_BREAKS, _STAND_INS = "\x85\u2028\u2029", "\ufdd0\ufdd1\ufdd2"


def is_json(file: str) -> bool:
    return file.lower().endswith(".json")


def with_line_feeds(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_documents(
    text: str, file: str, limits: Limits, problems: list[Diagnostic]
) -> list[Document]:
    """The file's documents that are not empty; none when it cannot be parsed.

    What is wrong is added to `problems`, so that a caller can report on many files at once.
    """
    file_size = len(text.encode(errors="replace"))
    text = with_line_feeds(text)
    composer = Composer(file, file_size, limits)
    documents: list[Document] = []
    try:
        if file_size > limits.authored_bytes:
            raise too_large(Place(file), limits)
        if text.strip():
            documents = composer.compose(_events(text, file, limits))
    except GreenroomError as error:
        composer.problems += error.diagnostics
    except yaml.MarkedYAMLError as error:
        composer.problems.append(syntax.yaml_mistake(error, text, file))
    except (ReaderError, UnicodeEncodeError):
        composer.problems.append(syntax.control_character(text, file))
    problems += composer.problems
    return documents


def read_document(text: str, file: str, limits: Limits, problems: list[Diagnostic]) -> Document:
    """The same, for a file that holds one document. Its data is None when there is none."""
    documents = read_documents(text, file, limits, problems)
    if len(documents) > 1:
        message = "a second document starts here, and this file holds only one"
        fix = "remove the `---` above"
        problems.append(Diagnostic("syntax", message, documents[1].place(), fix))
    return documents[0] if documents else Document(file, None, (1, ""))


def _events(text: str, file: str, limits: Limits) -> Iterator[Any]:
    if is_json(file) or text.lstrip().startswith(("{", "[")):
        try:
            return json_events(text)
        except RecursionError:
            raise too_deep(Place(file), limits) from None
        except json.JSONDecodeError as error:
            if is_json(file):
                raise GreenroomError(syntax.json_mistake(error, file)) from None
    return yaml_events(text)


def yaml_events(text: str) -> Iterator[Any]:
    """The parser's events for text whose lines end in a line feed."""
    if any(character in text for character in _OLD_BREAKS):
        return _restored(yaml_events(text.translate(str.maketrans(_OLD_BREAKS, _STAND_INS))))
    if _PARSER is yaml.BaseLoader:
        return _python_events(text)
    return iter(_PARSER(text).get_event, None)


def _python_events(text: str) -> Iterator[Any]:
    for event in yaml.parse(text, yaml.BaseLoader):
        if isinstance(event, yaml.ScalarEvent):
            event.value = join_surrogates(event.value)
        yield event


def _restored(events: Iterator[Any]) -> Iterator[Any]:
    breaks = str.maketrans(_STAND_INS, _OLD_BREAKS)
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            event.value = event.value.translate(breaks)
        yield event
