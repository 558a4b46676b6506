"""The command line. Each subcommand is imported only when it runs."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from lsp_ai import __version__
from lsp_ai.base.errors import LspAiError
from lsp_ai.base.masking import mask
from lsp_ai.cli.logs import configure_logging


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    shared.add_argument("--config", type=Path, metavar="FILE", help="settings in JSON or TOML")
    shared.add_argument("--trace", metavar="FILE", help="append each model request and reply, with keys masked")
    model = argparse.ArgumentParser(add_help=False)
    model.add_argument("--model", metavar="GGUF", help="a model file to use in place of the configured one")

    parser = argparse.ArgumentParser(
        prog="lsp-ai",
        parents=[shared],
        description="Code completion with a language model. Without a command, the language server.",
    )
    parser.add_argument("--version", "-V", action="version", version=f"lsp-ai {__version__}")
    parser.add_argument("--stdio", action="store_true", help="no effect: the server always uses stdio")
    parser.add_argument(
        "--use-separate-log-file",
        "--use-seperate-log-file",
        dest="log_file",
        action="store_true",
        help="log to lsp-ai.log in the cache folder",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    complete = commands.add_parser(
        "complete", parents=[shared, model], help="print the suggestion for a place in a file"
    )
    complete.add_argument("place", metavar="FILE:LINE:COLUMN", help="counted from 1, in characters")
    complete.add_argument("--json", action="store_true", help="print the text, token counts and times as JSON")
    complete.add_argument("--show-prompt", action="store_true", help="also print the prompt")
    doctor = commands.add_parser("doctor", parents=[shared, model], help="check the settings, models and editors")
    doctor.add_argument("file", nargs="?", metavar="FILE", help="also say why this file gets no suggestions")
    commands.add_parser("download", parents=[shared], help="fetch the configured model now").set_defaults(model=None)
    setup = commands.add_parser(
        "setup", help="print, install or remove the configuration of an editor, or of a chat model"
    )
    setup.add_argument("editor", choices=["helix", "micro", "nvim", "vscode", "chat"])
    setup.add_argument("--all", action="store_true", help="for Helix: every language that it knows")
    action = setup.add_mutually_exclusive_group()
    action.add_argument("--write", action="store_true", help="install it, keeping your own settings and a backup")
    action.add_argument("--remove", action="store_true", help="take out what --write added, and only that")
    stats = commands.add_parser("stats", help="show requests, times, tokens and acceptance for each model")
    stats.add_argument("--json", action="store_true", help="print JSON")
    stats.add_argument(
        "--reset-adaptation", action="store_true", help="forget how suggestions have adapted to your typing"
    )
    commands.add_parser("schema", help="print the JSON Schema of the settings")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv, argparse.Namespace(config=None, trace=None))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's thread pool would only spin against the model's
    configure_logging(args.log_file)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # a suggestion must arrive whole in any locale
    try:
        code: int = import_module(f"lsp_ai.cli.{args.command or 'serve'}").run(args)
    except LspAiError as error:
        print(f"lsp-ai: {mask(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 0
    return code
