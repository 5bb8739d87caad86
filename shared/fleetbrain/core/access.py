"""The libraries that a limited key is bound to. A caller without an `Access` sees everything."""

from collections.abc import Sequence
from dataclasses import dataclass

from fleetbrain.core.errors import Forbidden, shown
from fleetbrain.core.identity import nfc


@dataclass(frozen=True)
class Access:
    libraries: tuple[str, ...]
    """In NFC. The first takes the writes that name none."""
    read_shared: bool = False
    """Whether entries without a library may be read too. They may never be written."""

    def reads(self, library: str | None) -> bool:
        return self.writes(library) if library else self.read_shared

    def writes(self, library: str | None) -> bool:
        return library is not None and nfc(library) in self.libraries

    def sees_questions_of(self, libraries: Sequence[str] | None) -> bool:
        """A question may be about any library that it was put to. One that was put to the whole brain has None."""
        return bool(libraries) and all(map(self.writes, libraries or ()))

    def require(self, library: str) -> None:
        if not self.writes(library_name(library)):
            raise Forbidden(f"this key has no library {shown(library)}; it has {', '.join(self.libraries)}")

    def within(self, other: "Access | None") -> "Access":
        """What both may read."""
        if other is None:
            return self
        return Access(tuple(filter(other.writes, self.libraries)), self.read_shared and other.read_shared)


def library_name(given: str) -> str:
    return nfc(" ".join(given.split()))


def asked_of(access: Access | None, library: str | None) -> list[str] | None:
    """The libraries that a question is put to, with this filter. Its claim and its gap belong to them."""
    if access is None:
        return None
    return [library_name(library)] if library and library.strip() else sorted(access.libraries)
