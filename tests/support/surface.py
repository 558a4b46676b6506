"""What a release offers, as a set of lines. It prints them when run, in any release."""

import dataclasses
import inspect
import json
import re
import subprocess
import sys

import lsp_ai.backends
from lsp_ai.server.handlers.routes import ROUTES


def _run(*args):
    return subprocess.check_output([sys.executable, "-m", "lsp_ai", *args], text=True)


def _commands():
    for command in ["", *re.findall(r"^    (\w+) ", _run("--help"), re.MULTILINE)]:
        for flag in re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", _run(*command.split(), "--help")):
            yield " ".join(filter(None, ["command", command, flag]))


def _settings(schema, node, path):
    if "$ref" in node:
        node = schema["$defs"][node["$ref"].rpartition("/")[2]]
        path += f"({kind})" if (kind := node.get("properties", {}).get("type", {}).get("const")) else ""
    for value in node.get("enum", [node["const"]] if "const" in node else []):
        yield f"setting {path} takes {value}"
    if "type" in node:
        yield f"setting {path} is {node['type']}"
    for key, child in node.get("properties", {}).items():
        yield from _settings(schema, child, f"{path}.{key}")
    for child in [*node.get("anyOf", ()), *node.get("oneOf", ()), node.get("items"), node.get("additionalProperties")]:
        if isinstance(child, dict):
            yield from _settings(schema, child, path)


def _backend_names():
    for name in lsp_ai.backends.__all__:
        kind = getattr(lsp_ai.backends, name)
        yield from (f"python {name} is {base.__name__}" for base in kind.__mro__[:-1])
        fields = [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else None
        for place, field in enumerate(fields or getattr(kind, "_fields", ())):
            yield f"python {name} argument {place} {field}"
        for member, value in vars(kind).items():
            if member == "__init__" and fields:
                continue
            if inspect.isfunction(value) and (member == "__init__" or member[0] != "_"):
                for place, parameter in enumerate(inspect.signature(value).parameters):
                    yield f"python {name}.{member} argument {place} {parameter}"
            elif member[0] != "_":
                yield f"python {name}.{member}"


def surface():
    schema = json.loads(_run("schema"))
    return {*_commands(), *_settings(schema, schema, ""), *_backend_names(), *(f"method {name}" for name in ROUTES)}


if __name__ == "__main__":
    print("\n".join(sorted(surface())))
