"""The rule file's JSON Schema, for editors."""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from sitecanon.rules.schema.document import Document
from sitecanon.rules.schema.table import TomlTable


class _ForToml(GenerateJsonSchema):
    """A schema generator for TOML, which has no null. A key's name needs no title, and keys keep the model's order."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        described = super().default_schema(schema)
        if described.get("default") is None or isinstance(described["default"], dict):
            described.pop("default", None)
        return described

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        """Describe a table so that a badly formed name is refused. pydantic would leave its entry unchecked."""
        described = super().dict_schema(schema)
        for pattern, entry in described.pop("patternProperties", {}).items():
            described["additionalProperties"] = entry
            described.setdefault("propertyNames", {})["pattern"] = pattern
        return described

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        """Describe a model, with each field's docstring as the description of its key."""
        described = super().model_schema(schema)
        model = schema["cls"]
        for field, docstring in _docstrings(model):
            key = model.model_fields[field].alias or field
            described["properties"][key]["description"] = docstring
        return described

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def _docstrings(model: type) -> Iterator[tuple[str, str]]:
    """Yield each documented field of a model with its docstring, read from the source.

    pydantic's `use_attribute_docstrings` would read the source at each import, which slows every command's start.
    """
    for table in reversed(model.__mro__):
        if not issubclass(table, TomlTable):
            continue
        [definition] = ast.parse(inspect.getsource(table)).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=field)), ast.Expr(value=ast.Constant(value=str(docstring))):
                    yield field, inspect.cleandoc(docstring)


def schema() -> dict[str, Any]:
    described = Document.model_json_schema(schema_generator=_ForToml)
    return {"$schema": _ForToml.schema_dialect, **described, "title": "sitecanon rule file"}


def schema_text() -> str:
    return json.dumps(schema(), indent=2, ensure_ascii=False) + "\n"
