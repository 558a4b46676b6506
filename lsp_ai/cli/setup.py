"""`lsp-ai setup`."""

import argparse
from importlib import import_module

from lsp_ai.setup.common import Declined, write


def run(args: argparse.Namespace) -> int:
    editor = import_module(f"lsp_ai.setup.{args.editor}")
    if not args.write:
        print(editor.text(), end="")
        return 0
    try:
        files = editor.files()
    except Declined:
        print(editor.text(), end="")
        raise
    done = [note for path, data in files.items() if (note := write(path, data))]
    print("\n".join([*done, f"Restart {args.editor} to use it."]) if done else "Already set up; nothing was changed.")
    return 0
