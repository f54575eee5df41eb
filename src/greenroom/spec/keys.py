"""The keys that a model allows at a place of a file, and which of them a wrong key stands for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from types import UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin

from greenroom.spec.base import Authored, KeyPath
from greenroom.spec.yaml.document import Document


@dataclass(frozen=True)
class Keys:
    names: list[str] = field(default_factory=list)
    other_words: Mapping[str, str] = field(default_factory=dict)  # what other tools call them

    @classmethod
    def of(cls, model: type[Authored]) -> Self:
        return cls(list(_fields(model)), getattr(model, "other_words", {}))

    def meant_by(self, key: str) -> str | None:
        if (word := self.other_words.get(key)) in self.names:
            return word
        return next(iter(get_close_matches(key.lower(), self.names, n=1, cutoff=0.7)), None)

    def fix_for(self, key: str) -> str | None:
        if ":" in key and key.partition(":")[0] in self.names:
            return "put a space after the colon"
        if meant := self.meant_by(key):
            return f"did you mean {meant!r}?"
        return f"the keys here are {', '.join(self.names)}" if self.names else None


def keys_at(model: type[Authored], document: Document, path: KeyPath) -> Keys:
    """Empty where no model describes the value."""
    annotation: Any = model
    for key in path:
        annotation = _arm_for(annotation, document.data)
        if _is_model(annotation):
            annotation = _fields(annotation).get(str(key))
        else:
            annotation = next((a for a in reversed(get_args(annotation)) if a is not ...), None)
        document = document.part(key)
    annotation = _arm_for(annotation, document.data)
    return Keys.of(annotation) if _is_model(annotation) else Keys()


def _fields(model: type[Authored]) -> dict[str, Any]:
    return {info.alias or name: info.annotation for name, info in model.model_fields.items()}


def _is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Authored)


def _arms(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is Annotated:
        yield from _arms(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        for arm in get_args(annotation):
            yield from _arms(arm)
    else:
        yield annotation


def _arm_for(annotation: Any, data: Any) -> Any:
    """Of several models, the one with most of its required keys there, then of its others."""
    arms = list(_arms(annotation))
    lists = [arm for arm in arms if get_origin(arm) in (list, tuple)]
    models = [arm for arm in arms if _is_model(arm)]
    if lists and isinstance(data, list):
        return lists[0]
    if not models:
        mapping = next((arm for arm in arms if get_origin(arm) is dict), None)
        if lists and not mapping:  # one item, standing for a list
            return _arm_for(get_args(lists[0])[0], data)
        return mapping
    given = data.keys() if isinstance(data, dict) else set()

    def fit(model: type[Authored]) -> tuple[int, int, int]:
        infos = model.model_fields.items()
        required = {info.alias or name for name, info in infos if info.is_required()}
        return len(required & given), -len(required - given), len(_fields(model).keys() & given)

    return max(models, key=fit)
