"""What the models of all authored files share."""

from pydantic import BaseModel, ConfigDict


class Authored(BaseModel):
    """An unknown key is an error, so that a typing mistake never passes in silence."""

    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=False)
