"""A file that is named on the command line."""

import os
from pathlib import Path

from lsp_ai.base import limits
from lsp_ai.base.errors import InputError
from lsp_ai.base.files import decode
from lsp_ai.text.documents import Document


def read(name: str) -> Document:
    path = Path(os.path.abspath(name))
    try:
        with path.open("rb") as file:
            text = decode(file.read(4 * limits.DOCUMENT_CHARS + 8))
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    if text is None:
        raise InputError(f"{name} is a binary file")
    return Document.of(path.as_uri(), text)


def root_of(document: Document) -> Path:
    """The repository around the file, else the working directory if the file is in it, else the file's folder."""
    path = Path(document.key)
    repository = next((folder for folder in path.parents if os.path.exists(folder / ".git")), None)
    return repository or (Path.cwd() if path.is_relative_to(Path.cwd()) else path.parent)
