import argparse
import sys
from typing import NoReturn

from lsp_ai.server.session import Flags
from lsp_ai.server.stdio import serve


def run(args: argparse.Namespace) -> NoReturn:
    if sys.stdin.isatty():
        print("lsp-ai: waiting for an editor on stdin; see `lsp-ai --help`, or press Ctrl-C", file=sys.stderr)
    serve(Flags(args.config, args.trace))
