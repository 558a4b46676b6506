"""`lsp-ai setup`."""

import argparse
from importlib import import_module

from lsp_ai.base.errors import InputError
from lsp_ai.setup.common import Declined
from lsp_ai.setup.receipts import Receipt


def run(args: argparse.Namespace) -> int:
    editor = import_module(f"lsp_ai.setup.{args.editor}")
    if args.all and args.editor != "helix":
        raise InputError("--all is only for Helix; the other editors use lsp-ai in every language already")
    scope = {"everything": True} if args.all else {}
    receipt = Receipt.read(args.editor)
    if args.remove:
        done = editor.remove(receipt)
        receipt.clear_up(args.editor)
        print("\n".join(done) or "It is not set up; nothing was changed.")
    elif args.write:
        try:
            done = editor.install(receipt, **scope)
        except Declined:
            print(editor.text(**scope), end="")
            raise
        finally:
            if receipt != Receipt():
                receipt.save(args.editor)
        print("\n".join([*(done or ["Already set up; nothing was changed."]), editor.KEYS]))
    else:
        print(editor.text(**scope), end="")
    return 0
