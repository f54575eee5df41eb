"""A command's unfinished draft, kept in the plugin's state folder until the flow is written."""

from pathlib import Path

import msgspec
from msgspec import Struct

from greenroom.authoring.drafting.asking import Exchange
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.redaction import Redactor, is_secret
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.location import make_room_for

_DRAFTS = ".greenroom/authoring"


class Origin(Struct):
    """What a kept draft was made from."""

    brief: str
    way: str  # a model's name, "model", "ranking" or "example"
    despite: list[str] = []
    answers: dict[str, str] = {}  # those that were taken


def kept_names(folder: PluginFolder) -> list[str]:
    return [name for name in folder.names_in(_DRAFTS) if KeptDraft(folder, name).text() is not None]


class KeptDraft:
    def __init__(self, folder: PluginFolder, name: str) -> None:
        self._folder = folder
        self.file, self.earlier, self.transcript, self._origin = (
            f"{_DRAFTS}/{name}/{file}"
            for file in ("draft.yaml", "earlier.yaml", "transcript.json", "origin.json")
        )

    def text(self) -> str | None:
        return self._folder.read_text(self.file)

    def origin(self) -> Origin | None:
        text = self._folder.read_text(self._origin)
        if text is None or self.text() is None:
            return None
        try:
            return msgspec.json.decode(text, type=Origin)
        except msgspec.DecodeError:
            fix = "delete it, and give the brief again"
            raise GreenroomError.of("syntax", "it is damaged", fix, Place(self._origin)) from None

    def keep(self, text: str, origin: Origin) -> None:
        self._write(self.file, text)
        self._write(self._origin, as_json(origin))

    def set_aside(self) -> bool:
        """Whether there was one."""
        if text := self.text():
            self._write(self.earlier, text)
        return bool(text)

    def forget(self) -> None:
        self._folder.remove(self.file)
        self._folder.remove(self._origin)

    def write_transcript(self, exchanges: list[Exchange]) -> None:
        text = as_json(exchanges)
        self._write(self.transcript, Redactor().redact(text) if is_secret("", text) else text)

    def _write(self, file: str, text: str) -> None:
        if not (self._folder.root / _DRAFTS).is_dir():
            make_room_for(self._folder.root / Path(_DRAFTS).with_name(".gitignore"))
        self._folder.write_text(file, text)


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"
