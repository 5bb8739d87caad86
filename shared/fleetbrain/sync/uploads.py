"""Which files of the drop zone count: the rules of a local folder, applied to each of its top folders."""

import unicodedata
from functools import partial

from fleetbrain.core import limits
from fleetbrain.core.drop_zone import DropZone, Upload
from fleetbrain.core.errors import Invalid
from fleetbrain.core.identity import nfc
from fleetbrain.readers.ignore import IgnoreRules

IGNORE_FILE = ".gitignore"


class UnreadableRules(Invalid):
    """Nobody can tell what is meant to be hidden, so nothing is added and nothing removed."""


class UploadRules:
    """The ignore rules of every folder, as they are when first asked."""

    def __init__(self, zone: DropZone, *, read_ignore_files: bool = True) -> None:
        self._zone = zone
        self._reads = read_ignore_files
        self._of_folder: dict[str, IgnoreRules] = {}

    def hides(self, name: str) -> bool:
        folder, slash, path = nfc(name).partition("/")
        if not name or name.endswith("/") or folder.startswith("."):  # The S3 console stores a folder as an object.
            return True
        if folder not in self._of_folder:
            self._of_folder[folder] = IgnoreRules(partial(self._ignore_file, folder))
        try:
            return bool(slash) and self._of_folder[folder].hides(path)
        except Invalid as error:
            raise UnreadableRules(f"{folder}/: a {IGNORE_FILE} cannot be read ({error}); files below it wait") from None

    def _ignore_file(self, folder: str, path: str) -> bytes | None:
        if not (self._reads and (upload := find_upload(self._zone, f"{folder}/{path}"))):
            return None
        with self._zone.open(upload) as stream:
            return stream.read(limits.TEXT_BYTES)


def find_upload(zone: DropZone, name: str) -> Upload | None:
    """Ids are in NFC, and macOS uploads names in NFD. Either is the same file."""
    spellings = dict.fromkeys([name, nfc(name), unicodedata.normalize("NFD", name)])
    return next(filter(None, map(zone.find, spellings)), None)
