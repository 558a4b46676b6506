"""Open a versioned SQLite file that several editors share."""

import os
import sqlite3
from pathlib import Path

from lsp_ai.base.errors import InputError

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_LOCK_WAIT_S = 3


def open_database(path: Path, schema: str, version: int, *, repair: bool = True) -> sqlite3.Connection:
    """A damaged file is kept as NAME.damaged. One from a later release is left untouched."""
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path, timeout=_LOCK_WAIT_S)
    try:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > version:
            raise InputError(f"{path} has format {found}, and this lsp-ai reads up to {version}; upgrade it")
        damaged = db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
        if found == 0 and not damaged:
            db.executescript(f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {version}; COMMIT;")
    except BaseException as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGED:
            db.close()
            raise
        damaged = True
    if not damaged:
        return db
    db.close()
    if not repair:
        raise sqlite3.DatabaseError("the file is damaged")
    os.replace(path, f"{path}.damaged")
    return open_database(path, schema, version, repair=False)
