"""What `setup --write` has made besides our own files, so that `--remove` can take just that away."""

import contextlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from lsp_ai.base.errors import InputError
from lsp_ai.base.files import user_folder

_VERSION = 1


def _path(editor: str) -> Path:
    return user_folder("state") / f"setup-{editor}.v{_VERSION}.json"


@dataclass
class Receipt:
    created: list[str] = field(default_factory=list)  # folders, and files of the user's that were not there
    backups: list[str] = field(default_factory=list)  # the oldest first

    @classmethod
    def read(cls, editor: str) -> Self:
        try:
            return cls(**json.loads(_path(editor).read_bytes()))
        except FileNotFoundError:
            return cls()
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot read {_path(editor)} ({error}); delete it, and try again") from None

    def save(self, editor: str) -> None:
        """Without it, removing leaves backups and empty folders. That is no reason to fail."""
        with contextlib.suppress(OSError):
            _path(editor).parent.mkdir(parents=True, exist_ok=True)
            _path(editor).write_text(json.dumps(asdict(self)), encoding="utf-8")

    def note_missing(self, path: Path) -> None:
        """Call it before the path is written."""
        self.created += [
            str(each) for each in (path, *path.parents) if not each.exists() and str(each) not in self.created
        ]

    def clear_up(self, editor: str) -> None:
        for backup in self.backups:
            Path(backup).unlink(missing_ok=True)
        for path in sorted(map(Path, self.created), reverse=True):
            with contextlib.suppress(OSError):  # the user has put something there
                path.rmdir()
        _path(editor).unlink(missing_ok=True)
