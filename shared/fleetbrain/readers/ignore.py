"""Which paths are left out without a word: hidden ones, leftovers, and what `.gitignore` or the user excludes."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from pathspec import GitIgnoreSpec

from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.identity import nfc
from fleetbrain.readers.decoding import decode_text
from fleetbrain.readers.kinds import kind_of

_TOOL_FOLDERS = {"node_modules", "__pycache__", "__MACOSX"}
_LEFTOVER = re.compile(
    r""".*~ | \#.*\# | .*\.(?:bak|orig|rej|tmp|sw[op]|crswap|crdownload) | .*___jb_(?:tmp|old)___
      | thumbs\.db | desktop\.ini""",
    re.IGNORECASE | re.VERBOSE,
)
_OF_LOGSEQ = {"bak", "version-files", "config.edn", "custom.css", "metadata.edn", "pages-metadata.edn"}


class IgnoreRules:
    def __init__(self, read: Callable[[str], bytes | None], excludes: Iterable[str] = ()) -> None:
        """`read` gives the bytes of a `.gitignore` at a path below the root, or None if there is none."""
        self._read = read
        self._spec = cache(self._load)
        try:
            self._excludes = GitIgnoreSpec.from_lines(map(nfc, excludes))
        except ValueError as error:
            raise Invalid(f"--exclude takes patterns as .gitignore does: {shown(str(error))}") from None

    def hides(self, path: str) -> bool:
        """Whether a file is left out, for itself or for a folder that it is in."""
        parts = path.split("/")
        folders = ("/".join(parts[:depth]) + "/" for depth in range(1, len(parts)))
        return any(map(self.matches, folders)) or self.matches(path)

    def matches(self, path: str) -> bool:
        """Whether this very path is left out. A folder's ends in `/`."""
        *parents, name = path.rstrip("/").split("/")
        is_folder = path.endswith("/")
        # A hidden file of secrets goes on, to be reported: its owner will want to know that it was not indexed.
        hidden = name.startswith((".", "~$")) and (is_folder or kind_of(name) != "secret")
        of_a_tool = name in _TOOL_FOLDERS if is_folder else _LEFTOVER.fullmatch(name) and kind_of(name) != "secret"
        if (
            hidden
            or of_a_tool
            or (parents[-1:] == ["logseq"] and name in _OF_LOGSEQ)
            or self._excludes.match_file(path)
        ):
            return True
        for depth in range(len(parents), -1, -1):  # The nearest `.gitignore` with an opinion decides.
            folder = "".join(f"{parent}/" for parent in parents[:depth])
            spec = self._spec(folder)
            if spec and (verdict := spec.check_file(path[len(folder) :]).include) is not None:
                return verdict
        return False

    def _load(self, folder: str) -> GitIgnoreSpec | None:
        if not (data := self._read(folder + ".gitignore")):
            return None
        usable = []
        for line in nfc(decode_text(data)).split("\n"):
            with suppress(ValueError):  # Git passes over a malformed pattern too.
                GitIgnoreSpec.from_lines([line])
                usable.append(line)
        return GitIgnoreSpec.from_lines(usable)
