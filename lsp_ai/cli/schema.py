"""`lsp-ai schema`."""

import argparse
import json
from typing import Any

from lsp_ai.config.models import BUILT_IN
from lsp_ai.config.settings import Settings


def schema() -> dict[str, Any]:
    whole = Settings.model_json_schema()
    whole["properties"] |= {"chat": whole["properties"]["chats"], "$schema": {"type": "string"}}
    # A built-in type must match its own table, and not pass as a plugin's.
    whole["$defs"]["Plugin"]["properties"]["type"]["not"] = {"enum": list(BUILT_IN)}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **whole}


def run(args: argparse.Namespace) -> int:
    print(json.dumps(schema(), indent=2))
    return 0
