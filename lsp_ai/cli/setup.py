"""`lsp-ai setup`."""

import argparse
from importlib import import_module

from lsp_ai.base.errors import InputError
from lsp_ai.setup.common import Declined, write


def run(args: argparse.Namespace) -> int:
    editor = import_module(f"lsp_ai.setup.{args.editor}")
    if args.all and args.editor != "helix":
        raise InputError("--all is only for Helix; the other editors use lsp-ai in every language already")
    scope = {"everything": True} if args.all else {}
    if not args.write:
        print(editor.text(**scope), end="")
        return 0
    try:
        files = editor.files(**scope)
    except Declined:
        print(editor.text(**scope), end="")
        raise
    done = [note for path, data in files.items() if (note := write(path, data))]
    if args.editor == "helix":
        editor.check_that_it_reads_the_file()
    last = "It is fetched on first use, or by `lsp-ai download`." if args.editor == "chat" else None
    last = last or f"Restart {args.editor} to use it."
    print("\n".join([*done, last]) if done else "Already set up; nothing was changed.")
    return 0
