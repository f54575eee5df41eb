"""An OpenAPI document with the files that it refers to, and what each `$ref` stands for."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.base import KeyPath
from greenroom.spec.source_file import SourceFile, inside_plugin

# The text of one of the plugin's files. It raises at the place that names the file, if it must.
ReadFile = Callable[[str, Callable[[], Place]], str]

_REMOTE = re.compile(r"[A-Za-z][\w+.-]+:|//")
_PERCENT_ESCAPES = re.compile("(?:%[0-9A-Fa-f]{2})+")
# What these hold is data, where "$ref" is only a key.
_LITERALS = frozenset({"example", "examples", "default", "enum", "const"})
# The keys inside these are names, which may look like any keyword.
_NAME_MAPS = frozenset(
    """properties patternProperties dependentSchemas $defs definitions schemas parameters responses
    headers requestBodies pathItems""".split()  # noqa: SIM905
)
_MOST_HOPS = 64
_MOST_PROBLEMS = 20


class Spot(NamedTuple):
    """A value, and where it stands."""

    value: Any
    file: SourceFile
    path: KeyPath = ()

    def part(self, key: str) -> "Spot":
        inside = self.value.get(key) if type(self.value) is dict else None
        return Spot(inside, self.file, (*self.path, key))

    def items(self) -> list["Spot"]:
        listed = self.value if type(self.value) is list else ()
        return [Spot(item, self.file, (*self.path, at)) for at, item in enumerate(listed)]

    def place(self) -> Place:
        return self.file.place(*self.path)

    def refusal(self, message: str, fix: str) -> GreenroomError:
        return GreenroomError.of("bad-openapi", message, fix, self.place())


class References:
    """Raises for a `$ref` that is remote or leaves the plugin. Nothing is ever fetched."""

    def __init__(self, main: SourceFile, read: ReadFile, limits: Limits) -> None:
        self._read = read
        self._limits = limits
        self._files = {main.file: main}
        self._anchors: dict[tuple[str, str], Spot] = {}
        self._targets: dict[int, Spot] = {}  # by the identity of the mapping that refers
        self._dangling: dict[int, Spot] = {}
        self._scanned: set[int] = set()
        self._waiting = list(self._scan(Spot(main.data, main)))
        problems: list[Diagnostic] = []
        found: dict[tuple[str, str], Spot | None] = {}
        for spot in self._waiting:  # which grows as files are opened
            key = (spot.file.file, spot.value["$ref"])
            try:
                if key not in found:
                    found[key] = None
                    found[key] = self._look_up(spot.part("$ref"))
            except GreenroomError as error:
                problems += error.diagnostics
                if len(problems) >= _MOST_PROBLEMS:
                    break
            if target := found[key]:
                self._targets[id(spot.value)] = target
                self._waiting += self._scan(target)  # it may lie where the scan does not go
            else:
                self._dangling[id(spot.value)] = spot
        if problems:
            raise GreenroomError(*problems)

    def target(self, value: Any) -> Spot | None:
        """What a value refers to, if it is a reference that leads somewhere."""
        return self._targets.get(id(value))

    def followed(self, spot: Spot) -> Spot:
        """The path item, parameter or body that stands here, or that this refers to."""
        for _ in range(_MOST_HOPS):
            self._refuse_dangling(spot.value)
            target = self.target(spot.value)
            if target is None:
                return spot
            spot = target
        raise spot.refusal("this `$ref` leads only to other ones", "write the object in its place")

    def require_whole(self, values: list[Any]) -> None:
        """Raises for a `$ref` that leads nowhere, among those that the values need."""
        seen = set()
        waiting = list(values) if self._dangling else []
        while waiting:
            value = waiting.pop()
            if type(value) in (dict, list) and id(value) not in seen:
                seen.add(id(value))
                self._refuse_dangling(value)
                waiting += value.values() if type(value) is dict else value
                if target := self.target(value):
                    waiting.append(target.value)

    def _refuse_dangling(self, value: Any) -> None:
        if spot := self._dangling.get(id(value)):
            message = f"the `$ref` {value['$ref']!r} leads to nothing"
            raise spot.part("$ref").refusal(message, "correct it, or add what it names")

    def _scan(self, start: Spot) -> Iterator[Spot]:
        """The mappings that refer, from top to bottom."""
        file = start.file
        waiting: list[tuple[Any, KeyPath, bool]] = [(start.value, start.path, False)]
        while waiting:
            value, path, holds_names = waiting.pop()
            if type(value) is list:
                waiting += [(value[at], (*path, at), False) for at in reversed(range(len(value)))]
            elif type(value) is dict and id(value) not in self._scanned:
                self._scanned.add(id(value))
                if type(value.get("$ref")) is str:
                    yield Spot(value, file, path)
                if type(value.get("$anchor")) is str:
                    self._anchors[file.file, value["$anchor"]] = Spot(value, file, path)
                for key, part in reversed(value.items()):
                    if type(part) in (dict, list) and (holds_names or not _is_aside(key)):
                        waiting.append((part, (*path, key), not holds_names and key in _NAME_MAPS))

    def _look_up(self, reference: Spot) -> Spot | None:
        address, _, fragment = map(unescaped, reference.value.partition("#"))
        file = self._open(address, reference) if address else reference.file
        if fragment and not fragment.startswith("/"):
            return self._anchors.get((file.file, fragment))
        spot = Spot(file.data, file)
        for step in fragment.split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            if type(spot.value) is list:
                spot = next(
                    (one for one in spot.items() if str(one.path[-1]) == key), spot.part(key)
                )
            else:
                spot = spot.part(key)
        return None if spot.value is None else spot

    def _open(self, address: str, reference: Spot) -> SourceFile:
        name = inside_plugin(address, reference.file.file)
        if name is None:
            wrong = "is remote" if _REMOTE.match(address) else "leaves the plugin"
            fix = "copy the file into the plugin, and refer to it by a relative path"
            raise reference.refusal(f"the `$ref` {reference.value!r} {wrong}", fix)
        if name not in self._files:
            file = SourceFile(self._read(name, reference.place), name, self._limits)
            self._files[name] = file
            self._waiting += self._scan(Spot(file.data, file))
        return self._files[name]


def _is_aside(key: str) -> bool:
    return key in _LITERALS or key.startswith("x-")


def unescaped(text: str) -> str:
    return _PERCENT_ESCAPES.sub(
        lambda found: bytes.fromhex(found[0].replace("%", "")).decode(errors="replace"), text
    )
