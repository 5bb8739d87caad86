"""From a name to a note: as a link's target, which follows Obsidian's rules, and as what a person typed."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence

from fleetbrain.core.errors import Invalid, NotFound, shown
from fleetbrain.core.identity import nfc
from fleetbrain.core.ports import Node
from fleetbrain.readers.logseq import page_name

_LISTED_CANDIDATES = 8


class Names:
    """Notes are known by their place in `nodes`."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        self._paths = [_bare(node.id or "") for node in nodes]
        self._by_entry_id = {node.entry_id: at for at, node in enumerate(nodes)}
        self._by_file_name: dict[str, list[int]] = defaultdict(list)
        self._by_path: dict[str, list[int]] = defaultdict(list)
        self._by_alias: dict[str, list[int]] = defaultdict(list)
        self._by_title: dict[str, list[int]] = defaultdict(list)
        for at, (node, path) in enumerate(zip(nodes, self._paths, strict=True)):
            self._by_title[_folded(node.title)].append(at)
            page = page_name(file_name := posixpath.basename(path))
            for alias in {_folded(alias) for alias in node.aliases} | ({page} - {file_name}):
                self._by_alias[alias].append(at)
            if path:
                self._by_path[path].append(at)
                self._by_file_name[posixpath.basename(path)].append(at)

    def resolve(self, target: str, source: int) -> int | None:
        """The note that a link means. A vault's links reach that vault and fragments; a fragment's, any note."""
        if target.removeprefix("./") in self._by_entry_id:
            return self._by_entry_id[target.removeprefix("./")]
        collection, folder = self._nodes[source].collection, posixpath.dirname(self._paths[source])
        written = _bare(target)
        rooted = posixpath.normpath(written).lstrip("/")
        relative = posixpath.normpath(posixpath.join(folder, written))
        paths = (relative, rooted) if written.startswith(("./", "../")) else (rooted, relative)
        tiers = [*(self._by_path.get(path) for path in paths), self._ending_in(rooted)]
        tiers += [self._by_alias.get(_folded(target)), self._by_title.get(_folded(target))]
        for own in (True, False):
            for tier in filter(None, tiers):
                collections = ((at, self._nodes[at].collection) for at in tier)
                found = [at for at, its in collections if its == collection or (not own and None in (its, collection))]
                if found:
                    return min(found, key=lambda at: self._nearness(at, folder, target))
        return None

    def find(self, name: str) -> int:
        """The one note that a person means. An exact name beats a partial one."""
        if not (wanted := _folded(name)):
            raise Invalid("the note's name is empty; give an id, a path, a title or an alias")
        if wanted in self._by_entry_id:
            return self._by_entry_id[wanted]
        places = range(len(self._nodes))
        found = (
            [at for at in places if self._nodes[at].id == nfc(name)]
            or self._by_path.get(_bare(name))
            or self._ending_in(_bare(name))
            or self._by_title.get(wanted)
            or self._by_alias.get(wanted)
            or [at for at in places if wanted in _folded(self._nodes[at].title)]
            or [at for at in places if wanted in posixpath.basename(self._paths[at])]
        )
        if not found:
            raise NotFound(f"no note is named {shown(name)}; search for it, and use its path or id")
        if len(found) > 1:
            listed = "; ".join(self._describe(at) for at in found[:_LISTED_CANDIDATES])
            more = f"; and {len(found) - _LISTED_CANDIDATES} more" if len(found) > _LISTED_CANDIDATES else ""
            raise Invalid(f"{shown(name)} could be {len(found)} notes; name one by its path or id: {listed}{more}")
        return found[0]

    def _ending_in(self, path: str) -> list[int]:
        named = self._by_file_name.get(posixpath.basename(path), ())
        return [at for at in named if f"/{self._paths[at]}".endswith(f"/{path}")]

    def _nearness(self, at: int, folder: str, target: str) -> tuple[bool, int, bool, str]:
        """Among notes of one name: below the linking note's folder, then nearest the root, then in the same case."""
        path, name = self._paths[at], self._nodes[at].id or self._nodes[at].entry_id
        return not path.startswith(f"{folder}/"), path.count("/"), posixpath.basename(target) not in name, name

    def _describe(self, at: int) -> str:
        node = self._nodes[at]
        place = f"{node.id} in {node.collection}, " if node.id else ""
        return f"{shown(node.title)} ({place}{node.entry_id})"


def _folded(name: str) -> str:
    return " ".join(nfc(name).casefold().split())


def _bare(path: str) -> str:
    return _folded(path).replace("\\", "/").removesuffix(".md")
