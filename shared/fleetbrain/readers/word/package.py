"""The XML parts of a Word file. Names lose their namespace, since Word has a strict and a usual set of them."""

import posixpath
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from zipfile import ZipFile

from fleetbrain.core import limits

_DEEPEST = 2 * limits.NESTING
_LARGEST_BLOCK = 2_000_000  # in elements; a table of 2 MiB of text has fewer
_PIECE_BYTES = 65_536


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._names = set(archive.namelist())
        self._unpacked = 0
        self.main = next(iter(self._related("").get("officeDocument", ())), "word/document.xml")
        self._parts = self._related(self.main)

    def elements_of(self, relation: str) -> Iterator[Element]:
        """Of the parts that are the main part's `header`, `styles` or the like. Some generators only name them so."""
        named = (name for name in self._names if re.fullmatch(rf"word/{relation}\d*\.xml", name))
        for part in self._parts.get(relation) or sorted(named):
            yield from self.elements(part)

    def elements(self, part: str, depth: int = 1) -> Iterator[Element]:
        """Those at one depth below the root, one by one, since a small file can unpack to a huge one."""
        # zipfile reads no more than a part declares, so a false size cannot get around this.
        self._unpacked += self._archive.getinfo(part).file_size
        limits.check_size("the Word file, unpacked,", self._unpacked, limits.FILE_BYTES)
        builder = _Builder(depth)
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, _refuse_doctype
        with self._archive.open(part) as stream:
            while piece := stream.read(_PIECE_BYTES):
                parser.Parse(piece)
                yield from builder.finished
                builder.finished.clear()
        parser.Parse(b"", True)
        yield from builder.finished

    def _related(self, part: str) -> dict[str, list[str]]:
        folder, name = posixpath.split(part)
        found: dict[str, dict[str, None]] = {}
        if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) in self._names:
            for relation in self.elements(listing):
                target = posixpath.normpath(posixpath.join(folder, relation.get("Target", ""))).lstrip("/")
                if target in self._names:
                    found.setdefault(relation.get("Type", "").rpartition("/")[2], {})[target] = None
        return {relation: list(targets) for relation, targets in found.items()}


class _Builder:
    def __init__(self, wanted_depth: int) -> None:
        self.finished: list[Element] = []
        self._depth = -wanted_depth
        self._tree = TreeBuilder()
        self._size = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if self._depth >= 0:
            self._size += 1
            if self._depth > _DEEPEST or self._size > _LARGEST_BLOCK:
                raise ValueError("a table or paragraph is too large, or nests too deeply")
            plain = {key.rpartition(" ")[2]: value for key, value in attributes.items()} if attributes else attributes
            self._tree.start(name.rpartition(" ")[2], plain)
        self._depth += 1

    def end(self, name: str) -> None:
        self._depth -= 1
        if self._depth >= 0:
            element = self._tree.end(name.rpartition(" ")[2])
            if self._depth == 0:
                self.finished.append(element)
                self._tree, self._size = TreeBuilder(), 0

    def data(self, text: str) -> None:
        if self._depth > 0:
            self._tree.data(text)


def _refuse_doctype(*_: object) -> None:
    raise ValueError("it declares entities, which Word never does")


def value(parent: Element | None, path: str) -> str | None:
    """The `val` of a child. A switch that has none is on."""
    found = None if parent is None else parent.find(path)
    return None if found is None else found.get("val", "1")


def is_on(switch: str | None) -> bool:
    return switch not in (None, "0", "false", "off")
