"""The prompt that a model would get, without asking it."""

from lsp_ai.completion.chain import ModelChain
from lsp_ai.config.settings import Completion
from lsp_ai.engine import Engine
from lsp_ai.prompting.frozen import FrozenPrompt
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point


async def full_prompt(
    engine: Engine, settings: Completion, document: Document, point: Point
) -> tuple[FrozenPrompt, str]:
    """Its frozen part, and the text that follows that."""
    chain = ModelChain(
        engine.completion.models, settings, engine.workspace, engine.stats, engine.reporter, engine.tasks
    )
    anchors = (await chain.ready(chain.models[0])).anchors
    cursor = anchors.cursor(document, point, explicit=True)
    return await anchors.full_prompt(cursor), cursor.typed
