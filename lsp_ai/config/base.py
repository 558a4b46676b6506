"""The base class of every table of settings."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

T = TypeVar("T")

# Lua has one empty table, which editors encode as either [] or {}.
Mapping = Annotated[dict[str, T], BeforeValidator(lambda value: {} if value == [] else value)]
Array = Annotated[list[T], BeforeValidator(lambda value: [] if value == {} else value)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item for key, item in value.items() if item is not None}
        return {} if value == [] else value
