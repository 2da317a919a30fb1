"""What every model shares: camelCase keys, docstrings as descriptions, durations, and rules across fields."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, GetJsonSchemaHandler, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import CoreSchema, core_schema

Json = dict[str, Any]


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def _whole(value: object) -> object:
    if isinstance(value, list):
        return [_whole(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


class Duration(str):
    """A length of time such as `90s`, `1h30m` or `7d`."""

    PATTERN = r"^([0-9]{1,5}[smhd]){1,4}$"

    @property
    def seconds(self) -> int:
        units = {"s": 1, "m": 60, "h": 3600, "d": 86400}
        return sum(int(count) * units[unit] for count, unit in re.findall(r"(\d+)(\w)", self))

    @property
    def delta(self) -> timedelta:
        return timedelta(seconds=self.seconds)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(
            cls, core_schema.str_schema(pattern=cls.PATTERN, max_length=24)
        )


@dataclass(frozen=True)
class Rule:
    """One rule in two languages: CEL for the API server, and Python for `toolserving render`."""

    message: str
    cel: str
    holds: Callable[[Any], object]


def exactly_one_of(*fields: str) -> Rule:
    keys = [to_camel(field) for field in fields]
    return Rule(
        f"set exactly one of {', '.join(keys)}",
        f"[{', '.join(f'has(self.{key})' for key in keys)}].exists_one(given, given)",
        lambda model: sum(getattr(model, field) is not None for field in fields) == 1,
    )


class Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, use_attribute_docstrings=True)

    def as_json(self) -> Json:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)

    def but(self, **changes: object) -> Self:
        """A copy with other values in these fields."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {unknown}")
        return self.model_copy(update=changes)


class SpecModel(Model):
    """A part of the spec: as strict as the API server, so that `render` refuses what `kubectl apply` would."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, validate_by_name=False)
    rules: ClassVar[tuple[Rule, ...]] = ()

    def as_asked(self) -> Json:
        """Only what differs from the defaults, so that a field added by a later release changes no hash."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    @model_validator(mode="before")
    @classmethod
    def _read_as_the_api_server_does(cls, given: object) -> object:
        """A field with no value is unset, and `2.0` is an integer."""
        if not isinstance(given, dict):
            return given
        known = {field.alias for field in cls.model_fields.values()}
        return {key: _whole(value) for key, value in given.items() if value is not None or key not in known}

    @model_validator(mode="after")
    def _obey_rules(self) -> Self:
        for rule in self.rules:
            if not rule.holds(self):
                raise ValueError(rule.message)
        return self

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Json:
        generated = handler(schema)
        if cls.rules:
            validations = [{"rule": rule.cel, "message": rule.message} for rule in cls.rules]
            handler.resolve_ref_schema(generated)["x-kubernetes-validations"] = validations
        return generated
