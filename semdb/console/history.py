"""What has been typed, and the file that keeps it between runs."""

import os
from pathlib import Path

from semdb.files import file_errors


class EntryHistory:
    def __init__(self) -> None:
        self.entries: list[str] = []
        self._saved = 0

    @property
    def path(self) -> Path:
        if chosen := os.environ.get("SEMDB_HISTORY"):
            return Path(chosen)
        return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "semdb", "history")

    def load(self) -> None:
        from prompt_toolkit.history import FileHistory

        with file_errors("read", self.path):
            earlier = list(FileHistory(self.path).load_history_strings())
        self.entries[:0] = reversed(earlier)
        self._saved += len(earlier)

    def save(self) -> None:
        """Append the entries that the file does not have yet."""
        from prompt_toolkit.history import FileHistory

        with file_errors("write", self.path):
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            for entry in self.entries[self._saved :]:
                FileHistory(self.path).store_string(entry.encode(errors="replace").decode())
                self._saved += 1
