"""To save room, iCloud replaces `a.md` with the placeholder `.a.md.icloud`. The note still exists."""

import re

from fleetbrain.readers.records import Skipped

_PLACEHOLDER = re.compile(r"(?<![^/])\.([^/]+)\.icloud\Z")


def stands_for(path: str) -> str:
    """The path itself, unless it is a placeholder's."""
    return _PLACEHOLDER.sub(r"\1", path)


def placeholder_of(path: str) -> str:
    folder, slash, name = path.rpartition("/")
    return f"{folder}{slash}.{name}.icloud"


def not_downloaded(path: str) -> Skipped:
    return Skipped(path, "it is only in iCloud; download it to index it. Any entry that it has is kept", unread=path)
