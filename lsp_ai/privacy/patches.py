"""Which files a patch quotes. A patch is as private as they are."""

import codecs
import contextlib
import os
import re

# `git add -p` and its like put one hunk here, without the name of its file.
NAMELESS = re.compile(r"addp-hunk-edit\.diff|git-hunk-edit\.diff")

_UNIFIED = re.compile(r"^--- (.+)\r?\n\+\+\+ (.+)\r?\n@@", re.MULTILINE)
_CONTEXT = re.compile(r"^\*\*\* (.+)\r?\n--- (.+)\r?\n\*{15}", re.MULTILINE)
_HEADER_STARTS = ("--- ", "+++ ", "*** ", "@@", "****")


def may_be_header(line: str) -> bool:
    return line.startswith(_HEADER_STARTS)


def quoted_files(text: str) -> list[str]:
    """As the patch names them, with any prefix such as `a/`."""
    if "--- " not in text:
        return []
    pairs = [*_UNIFIED.findall(text), *_CONTEXT.findall(text)]
    names = {_unquoted(name.rstrip("\r ").partition("\t")[0]) for pair in pairs for name in pair}
    return sorted(names - {"/dev/null", ""})


def _unquoted(name: str) -> str:
    """Git writes the bytes of an unusual name as a C string."""
    if name.startswith('"'):
        with contextlib.suppress(ValueError):
            name = os.fsdecode(codecs.decode(os.fsencode(name[1:-1]), "unicode_escape").encode("latin-1"))
    return name.replace("\0", "")
