"""What can be known of a plugin's functions without starting a source."""

from dataclasses import replace
from functools import cache, partial

from greenroom.authoring.build.signatures import Signature, read_module
from greenroom.core.redaction.kinds import Kind
from greenroom.core.redaction.labels import PASSWORD, label_of
from greenroom.spec.catalog import Catalog
from greenroom.spec.listed import Inputs, Listed
from greenroom.spec.program import Program
from greenroom.spec.source_file import inside_plugin


class Functions:
    """A Python source is read from its text, which is newer than what it last listed."""

    def __init__(self, program: Program) -> None:
        plugin = program.plugin
        sources = plugin.tools.sources
        listed = [one for one in plugin.listed if sources[one.source].python is None]
        has_listed = {one.source for one in listed}
        # The sources that may have functions beyond those in the catalog.
        self.unlisted = [
            name for name, one in sources.items() if one.mcp and name not in has_listed
        ]
        for name, source in sources.items():
            if source.python is not None:
                file = inside_plugin(source.python) or source.python
                module = read_module(program.files.get(file, ""))
                listed += [_listed(name, file, *pair) for pair in module.functions.items()]
                self.unlisted += [] if module.is_whole else [name]
        self.catalog = Catalog(replace(plugin, listed=tuple(listed)))
        self.inputs = cache(self._inputs)

    def listed(self, name: str) -> Listed | None:
        return self.catalog.listed.get(self.catalog.name_of(name))

    def may_exist(self, name: str) -> bool:
        source = self.catalog.source_of(self.catalog.name_of(name))
        return self.listed(name) is not None or (source in self.unlisted and "*" not in name)

    def secret_parameters(self, name: str) -> list[str]:
        """Those that an operation requires, that look like a credential, and that are not bound."""
        inputs = self.inputs(name)
        if inputs.endpoint is None:
            return []
        required = (
            (one, inputs.endpoint.arguments[one]) for one in inputs.schema.get("required", ())
        )
        return [
            one
            for one, argument in required
            if argument.place not in ("path", "body") and (label := label_of(argument.name))
            if label.kind is Kind.SECRET and label is not PASSWORD
        ]

    def _inputs(self, name: str) -> Inputs:
        listed = self.listed(name)
        return listed.inputs() if listed else Inputs(None)


def _listed(source: str, file: str, name: str, signature: Signature) -> Listed:
    inputs = partial(Inputs, signature.takes)
    return Listed(
        f"{source}.{name}", source, file, None, None, inputs, result=lambda: signature.gives
    )
