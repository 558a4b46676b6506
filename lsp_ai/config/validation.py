"""Turn a table into `Settings`, or into one line that names the key at fault and its likely spelling."""

import difflib
import typing
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from lsp_ai.base.errors import SettingsError
from lsp_ai.config import models
from lsp_ai.config.parameters import Parameters
from lsp_ai.config.settings import Action, Chat, Settings
from lsp_ai.config.sources import WRAPPERS
from lsp_ai.text.strings import one_line

M = TypeVar("M", bound=BaseModel)


def validate(table: dict[str, Any]) -> Settings:
    settings = read(Settings, table)
    for name, model in settings.models.items():
        if isinstance(model, models.Plugin):
            _check_plugin(name, model.type)
    for key, name in _references(settings):
        if name not in settings.models:
            known = f"; `models` has {', '.join(settings.models) or 'none'}"
            raise SettingsError(one_line(f"`{key}` names no model: `{name}`{_hint(name, settings.models) or known}"))
    if not (settings.completion_models or settings.has_other_uses or settings.completion.predictor == "only"):
        raise SettingsError(one_line(f"set `completion.model` to one of {', '.join(settings.models)}"))
    return settings


def read(section: type[M], value: Any) -> M:
    try:
        return section.model_validate(value)
    except ValidationError as failure:
        # A misspelt key also shows up as a missing one; the spelling is the better clue.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    key, siblings = _locate(section, error["loc"])
    if error["type"] == "extra_forbidden":
        hint = _hint(str(error["loc"][-1]), siblings) or f"; the keys here are {', '.join(siblings)}"
        raise SettingsError(one_line(f"unknown setting `{key}`{hint}"))
    if error["type"] == "missing":
        raise SettingsError(one_line(f"the setting `{key}` is missing"))
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if error["type"] in ("model_type", "dict_type"):
        reason = "should be a table"
    raise SettingsError(one_line(f"the setting `{key}` {reason}"))


def warnings(settings: Settings) -> Iterator[str]:
    """Unknown parameters are legal, as in the Rust server, but a near miss is probably a slip."""
    uses: list[Action | Chat] = [*settings.actions, *settings.chats]
    for parameters in (settings.completion.parameters, *(use.parameters for use in uses)):
        for key in parameters.model_extra or ():
            if hint := _hint(key, Parameters.model_fields, cutoff=0.85):
                yield one_line(f"the parameter `{key}` is ignored{hint}")
    if settings.memory.postgresml:
        yield "`memory.postgresml` uses the local index; no database is contacted"


def is_meant_for_us(table: dict[str, Any]) -> bool:
    """Whether any top-level key is ours, or nearly."""
    return any(_hint(key, [*Settings.model_fields, *WRAPPERS], cutoff=0.8) for key in table)


def _references(settings: Settings) -> Iterator[tuple[str, str]]:
    if settings.completion.model:
        yield "completion.model", settings.completion.model
    if settings.chat_model:
        yield "chat_model", settings.chat_model
    yield from (("completion.fallback", name) for name in settings.completion.fallback)
    yield from ((f"actions.{index}.model", use.model) for index, use in enumerate(settings.actions))
    yield from ((f"chats.{index}.model", use.model) for index, use in enumerate(settings.chats))


def _check_plugin(name: str, kind: str) -> None:
    from importlib.metadata import entry_points

    kinds = [*models.BUILT_IN, *entry_points(group=models.ENTRY_POINTS).names]
    if kind not in kinds:
        hint = _hint(kind, kinds) or f"; the types are {', '.join(kinds)}"
        raise SettingsError(one_line(f"unknown `models.{name}.type` `{kind}`{hint}"))


def _hint(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    by_lower = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower()[:100], by_lower, 1, cutoff)
    return f"; did you mean `{by_lower[close[0]]}`?" if close else ""


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, typing.get_args(annotation))), None)


def _locate(root: type[BaseModel], location: tuple[int | str, ...]) -> tuple[str, list[str]]:
    """The dotted key of pydantic's location, and the keys allowed beside it."""
    section: type[BaseModel] | None = root
    keys: list[str] = []
    steps = list(location)
    if steps[:1] == ["models"] and len(steps) > 2:  # models, NAME, the union's tag
        section = models.BUILT_IN.get(str(steps[2]), models.Plugin)
        keys, steps = ["models", str(steps[1])], steps[3:]
    elif steps[:1] == ["models"]:
        return ".".join(map(str, steps)), []
    siblings: list[str] = []
    for step in steps:
        if isinstance(step, str):
            if section is None:
                break  # the rest names a member of a union
            siblings = list(section.model_fields)
            field = section.model_fields.get("chats" if step == "chat" else step)
            section = _section_in(field.annotation) if field else None
        keys.append(str(step))
    return ".".join(keys), siblings
