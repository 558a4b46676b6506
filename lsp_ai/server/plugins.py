"""Notice a plugin of ours that an upgrade of the server has left behind."""

import re

from lsp_ai import __version__
from lsp_ai.server.client_capabilities import ClientCapabilities


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def complaint(client: ClientCapabilities) -> str | None:
    if not client.plugin or _numbers(client.plugin_version) >= _numbers(__version__):
        return None
    return f"the plugin is older than the server; run `lsp-ai setup {client.plugin} --write`"
