"""Keep all of the settings that a mistake does not touch."""

import copy
import re
from typing import Any

from lsp_ai.base.errors import SettingsError
from lsp_ai.config import validation
from lsp_ai.config.settings import Completion, Settings
from lsp_ai.config.validation import Mistake, Place

_MOST_MISTAKES = 50
# Without these, a model would be sent more than the user meant, or a model that they did not choose would be.
_GUARDS = ("model", "predictor", "automatic", "context", "disabled_languages")
_ABOUT_THE_ADDRESS = re.compile(r"url|host|endpoint|base|path|file|repo", re.IGNORECASE)
_WHOLES = ("models", "actions", "chats", "chat")  # their entries work whole, or not at all


def without_models() -> Settings:
    """What runs when nothing can be saved: nothing that the user did not ask for."""
    return Settings(completion=Completion(predictor="only"), stats=False)


def salvage(table: dict[str, Any]) -> tuple[Settings, list[SettingsError]]:
    """What follows from a mistake, such as an action that loses its model, is not another one."""
    table = copy.deepcopy(table)
    mistakes = list[SettingsError]()
    lost_models = set[str]()
    while len(mistakes) < _MOST_MISTAKES:
        try:
            return validation.validate(table), mistakes
        except Mistake as mistake:
            if mistake.model not in lost_models:
                mistakes.append(mistake)
            if mistake.meant[:2] == ("completion", "disabled_paths"):  # it guards actions and embeddings too
                mistake.may_hide_a_guard = True
                break
            if mistake.place[:1] == ("models",):
                lost_models.update(map(str, mistake.place[1:2]))
            if not _cut(table, mistake):
                break
    return without_models(), mistakes


def _cut(table: dict[str, Any], mistake: Mistake) -> bool:
    """False if there was nothing to take out."""
    place = mistake.place
    meant = mistake.meant
    if mistake.is_stray and not (place[0] == "models" and _ABOUT_THE_ADDRESS.search(str(place[-1]))):
        return _remove(table, place)
    if place and place[0] in (*_WHOLES, "memory"):
        place = place[: 1 if place[0] == "memory" else 2]
        meant = meant if place == mistake.place else place
    completing = _first_model(table)
    if not _remove(table, place):
        return False
    if meant[0] == "next_edit" and not table.get("completion") and _first_model(table):
        table["completion"] = {"predictor": "only"}  # or the next-edit model would be the one to complete
    if meant == ("stats",):
        table["stats"] = False
    lost_a_guard = meant[0] == "completion" and (len(meant) == 1 or meant[1] in _GUARDS)
    if lost_a_guard or meant == ("models",) or (meant[0] == "models" and completing != _first_model(table)):
        completion = table["completion"] = table["completion"] if isinstance(table.get("completion"), dict) else {}
        if mistake.model is not None and isinstance(completion.get("fallback"), list) and completion["fallback"]:
            completion["model"] = completion["fallback"].pop(0)
        else:
            completion["predictor"] = "only"
    return True


def _first_model(table: dict[str, Any]) -> object:
    """Something that changes if another model would complete."""
    completion = table.get("completion")
    models = table.get("models")
    return (isinstance(completion, dict) and completion.get("model")) or (isinstance(models, dict) and list(models))


def _remove(table: Any, place: Place) -> bool:
    """The value there, or else the nearest one around it."""
    if not place:
        return False
    step = place[0]
    is_in_list = isinstance(table, list) and isinstance(step, int) and step < len(table)
    if not (is_in_list or (isinstance(table, dict) and step in table)):
        return False
    if not _remove(table[step], place[1:]):
        del table[step]
    return True
