"""Turn a table into `Settings`, or into one line that names the key at fault and its likely spelling."""

import difflib
import typing
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from lsp_ai.base.errors import SettingsError
from lsp_ai.config import models
from lsp_ai.config.settings import Action, Chat, Settings
from lsp_ai.config.sources import WRAPPERS
from lsp_ai.text.strings import one_line

M = TypeVar("M", bound=BaseModel)


Place = tuple[int | str, ...]


class Mistake(SettingsError):
    def __init__(self, message: str, place: Place, meant: Place | None = None, model: str | None = None) -> None:
        """`meant` is the place of a misspelt key, or empty if it is like none. `model` is a name that none has."""
        super().__init__(one_line(message))
        self.place = place
        self.meant = place if meant is None else meant
        self.model = model

    @property
    def is_stray(self) -> bool:
        return bool(self.place) and not self.meant


def validate(table: dict[str, Any]) -> Settings:
    settings = read(Settings, table)
    for name, model in settings.models.items():
        if isinstance(model, models.Plugin):
            _check_plugin(name, model.type)
    for place, name in _references(settings, "chats" if table.get("chats") is not None else "chat"):
        if name not in settings.models:
            hint = _hint(name, settings.models) or f"; `models` has {', '.join(settings.models) or 'none'}"
            raise Mistake(f"`{_dotted(place)}` names no model: `{name}`{hint}", place, model=name)
    return settings


def read(section: type[M], value: Any) -> M:
    try:
        return section.model_validate(value)
    except ValidationError as failure:
        errors = failure.errors()
    # A misspelt key also shows up as a missing one; the spelling is the better clue.
    error = min(errors, key=lambda error: error["type"] != "extra_forbidden")
    place, siblings = _locate(section, error["loc"])
    if error["type"] == "extra_forbidden":
        word = str(error["loc"][-1])
        hint = _hint(word, siblings) or f"; the keys here are {', '.join(siblings)}"
        closest = _closest(word, siblings, 0.75)
        meant = (*place[:-1], closest) if closest else ()
        raise Mistake(f"unknown setting `{_dotted(place)}`{hint}", place, meant)
    if error["type"] == "missing":
        raise Mistake(f"the setting `{_dotted(place)}` is missing", place)
    # A setting that may have several types fails once for each.
    here = takewhile(lambda each: _locate(section, each["loc"])[0] == place, errors)
    reasons = dict.fromkeys(_reason(each["type"], each["msg"]) for each in here)
    raise Mistake(f"the setting `{_dotted(place)}` {' or '.join(reasons).replace(' or should be ', ' or ')}", place)


def _reason(kind: str, message: str) -> str:
    if kind in ("model_type", "dict_type"):
        return "should be a table"
    return message.removeprefix("Value error, ").replace("Input should", "should").partition(", unable to ")[0]


def warnings(settings: Settings) -> Iterator[str]:
    uses: list[Action | Chat] = [*settings.actions, *settings.chats]
    for parameters in (
        settings.completion.parameters,
        settings.next_edit.parameters,
        *(use.parameters for use in uses),
    ):
        for key, meant in parameters.slips.items():
            yield one_line(f"the parameter `{key}` is ignored; did you mean `{meant}`?")
    if settings.memory.postgresml:
        yield "`memory.postgresml` uses the local index; no database is contacted"


def is_meant_for_us(table: dict[str, Any]) -> bool:
    """Whether any top-level key is ours, or nearly."""
    return any(_hint(key, [*Settings.model_fields, *WRAPPERS], cutoff=0.8) for key in table)


def _dotted(place: Place) -> str:
    return ".".join(map(str, place))


def _references(settings: Settings, chats: str) -> Iterator[tuple[Place, str]]:
    if settings.completion.model:
        yield ("completion", "model"), settings.completion.model
    if settings.next_edit.model:
        yield ("next_edit", "model"), settings.next_edit.model
    if settings.chat_model:
        yield ("chat_model",), settings.chat_model
    yield from ((("completion", "fallback", index), name) for index, name in enumerate(settings.completion.fallback))
    yield from ((("actions", index, "model"), use.model) for index, use in enumerate(settings.actions))
    yield from (((chats, index, "model"), use.model) for index, use in enumerate(settings.chats))


def _check_plugin(name: str, kind: str) -> None:
    from importlib.metadata import entry_points

    kinds = [*models.BUILT_IN, *entry_points(group=models.ENTRY_POINTS).names]
    if kind not in kinds:
        hint = _hint(kind, kinds) or f"; the types are {', '.join(kinds)}"
        raise Mistake(f"unknown `models.{name}.type` `{kind}`{hint}", ("models", name, "type"))


def _closest(word: str, choices: Iterable[str], cutoff: float) -> str | None:
    by_lower = {choice.lower(): choice for choice in choices}
    return next((by_lower[each] for each in difflib.get_close_matches(word.lower()[:100], by_lower, 1, cutoff)), None)


def _hint(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    closest = _closest(word, choices, cutoff)
    return f"; did you mean `{closest}`?" if closest else ""


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, typing.get_args(annotation))), None)


def _locate(root: type[BaseModel], location: Place) -> tuple[Place, list[str]]:
    """Where pydantic's location is in the table, and the keys allowed beside it."""
    section: type[BaseModel] | None = root
    keys: list[int | str] = []
    steps = list(location)
    if steps[:1] == ["models"] and len(steps) > 2:  # models, NAME, the union's tag
        section = models.BUILT_IN.get(str(steps[2]), models.Plugin)
        keys = ["models", str(steps[1])]
        steps = steps[3:]
    elif steps[:1] == ["models"]:
        return location, []
    siblings: list[str] = []
    for step in steps:
        if isinstance(step, str):
            if section is None:
                break  # the rest names a member of a union
            siblings = list(section.model_fields)
            field = section.model_fields.get("chats" if step == "chat" else step)
            section = _section_in(field.annotation) if field else None
        keys.append(step)
    return tuple(keys), siblings
