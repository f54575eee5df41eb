"""What a person types, as the value that a schema asks for."""

from greenroom.core.codec import whole_characters
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.spec.json_schema import misfits
from greenroom.spec.yaml.read import read_document


def value_from(given: Json, schema: Json, limits: Limits, name: str) -> Json:
    """Text stays text where the schema takes it so, and is read as JSON otherwise.

    Raises what does not fit.
    """
    value = given
    if isinstance(given, str):
        is_structured = given.lstrip().startswith(("{", "["))
        if misfits(given, schema, name) or (schema is None and is_structured):
            problems: list[Diagnostic] = []
            read = read_document(given, f"{name}.json", limits, problems).data
            if problems and is_structured:
                message = f"the {name} is not valid JSON: {problems[0].message}"
                raise GreenroomError.of(f"bad-{name}", message, problems[0].fix)
            value = given if problems else whole_characters(read)
    if unfit := misfits(value, schema, name):
        raise GreenroomError(*(Diagnostic(f"bad-{name}", one) for one in unfit))
    return value
