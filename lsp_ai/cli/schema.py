import argparse
import json

from lsp_ai.config.models import BUILT_IN
from lsp_ai.config.settings import Settings


def run(args: argparse.Namespace) -> int:
    schema = Settings.model_json_schema()
    schema["properties"] |= {"chat": schema["properties"]["chats"], "$schema": {"type": "string"}}
    # A built-in type must match its own table, and not pass as a plugin's.
    schema["$defs"]["Plugin"]["properties"]["type"]["not"] = {"enum": list(BUILT_IN)}
    print(json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2))
    return 0
