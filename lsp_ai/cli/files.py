"""A file that is named on the command line."""

import os
import sys
from pathlib import Path

from lsp_ai.base import encoding, limits
from lsp_ai.base.errors import InputError
from lsp_ai.text.documents import Document


def read(name: str) -> Document:
    path = Path(os.path.abspath(name))
    try:
        with path.open("rb") as file:
            text = encoding.decode(file.read(4 * limits.DOCUMENT_CHARS + 8))
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{name} is a binary file; if it is text, save it as UTF-8")
    try:
        encoding.checked(text, name)
    except encoding.NotText as error:
        print(f"lsp-ai: some letters are unknown, since {error}", file=sys.stderr)
    return Document.of(path.as_uri(), text)


def root_of(document: Document) -> Path:
    """The repository around the file, else the working directory if the file is in it, else the file's folder."""
    path = Path(document.key)
    repository = next((folder for folder in path.parents if os.path.exists(folder / ".git")), None)
    return repository or (Path.cwd() if path.is_relative_to(Path.cwd()) else path.parent)
