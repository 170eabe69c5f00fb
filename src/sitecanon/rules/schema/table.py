"""What every table of the rule file has in common."""

from pydantic import BaseModel, ConfigDict


class TomlTable(BaseModel):
    """Frozen, with unknown keys refused. A field's docstring is its entry in the schema and the reference page."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)
