"""How a model is prompted: with a raw prompt in some format, through an API's own infilling, or with messages."""

from dataclasses import dataclass
from typing import Literal

from lsp_ai.base.model_request import ModelInfo
from lsp_ai.config.parameters import Parameters
from lsp_ai.prompting import formats


@dataclass(frozen=True)
class Style:
    kind: Literal["raw", "infill", "chat"]
    format: formats.Format = formats.LEFT_TO_RIGHT

    @property
    def sees_suffix(self) -> bool:
        return self.kind != "raw" or self.format is not formats.LEFT_TO_RIGHT

    @property
    def name(self) -> str:
        return {"raw": self.format.name, "infill": "the server's own", "chat": "chat messages"}[self.kind]


def style_of(info: ModelInfo, parameters: Parameters) -> Style:
    detected = formats.by_name(info.name) if info.markers is None else formats.by_vocabulary(info.markers, info.name)
    if parameters.fim and info.raw:
        return Style("raw", formats.from_setting(parameters.fim, None if info.markers is None else detected))
    if info.chat and (parameters.has_messages or not (info.raw or info.infill)):
        return Style("chat")
    if info.infill and not (info.markers and detected):
        return Style("infill")
    return Style("raw", detected or formats.LEFT_TO_RIGHT)
