"""`export --markdown`: the active entries as notes that Obsidian opens. It is for reading, not for `import`."""

import re
from pathlib import Path

import yaml
from pathvalidate import sanitize_filename

from fleetbrain.admin.export import lineages, pages
from fleetbrain.admin.operations import operator_of
from fleetbrain.core.entry import CODE, Entry
from fleetbrain.core.errors import Invalid
from fleetbrain.core.ports import Operator
from fleetbrain.services import Services

_BREAKS_A_LINK = re.compile(r"[#^\[\]]")  # in Obsidian
_NAME_BYTES = 180
_DEEPEST = 12
_PROPERTIES = ("title", "entry_id", "subcategory", "library", "lifecycle", "source_url", "expires_at", "agent_id")


def export_vault(brain: Services | Operator, folder: Path) -> int:
    """Returns the number of notes. Synced notes keep their paths, so their links keep working."""
    operator = operator_of(brain)
    present = (Entry.from_json(versions[-1]) for versions, _ in lineages(pages(operator)))
    entries = (entry for entry in present if entry.active)
    taken: set[str] = set()
    try:
        if folder.exists() and any(folder.iterdir()):
            raise Invalid(f"{folder} is not empty, and its files must not be overwritten; name a new folder")
        for entry in entries:
            name = _name(entry)
            if name.casefold() in taken:
                name = f"{name} {entry.entry_id}"
            taken.add(name.casefold())
            path = folder / f"{name}.md"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(_note(entry), encoding="utf-8", newline="\n")
            operator.progress("Exporting", len(taken), None)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Invalid(f"cannot write {error.filename or folder}: {error.strerror}") from None
    return len(taken)


def _name(entry: Entry) -> str:
    is_file = entry.id and entry.id == entry.origin
    parts = re.sub(r"(?i)\.md$", "", entry.id or "").split("/")[-_DEEPEST:] if is_file else [entry.title]
    return "/".join(map(_safe, [entry.collection or entry.category, *parts]))


def _safe(part: str) -> str:
    name = sanitize_filename(_BREAKS_A_LINK.sub(" ", part), " ", max_len=_NAME_BYTES)
    return " ".join(name.split()).strip(". ") or "_"


def _note(entry: Entry) -> str:
    properties = {**entry.metadata, **{name: value for name in _PROPERTIES if (value := getattr(entry, name))}}
    properties |= {"created": entry.created_at} | ({"tags": list(entry.tags)} if entry.tags else {})
    properties.setdefault("category", entry.category)
    body = entry.content
    if entry.category in CODE and not entry.markdown:
        fence = "`" * max(3, *(len(run) + 1 for run in ["", *re.findall("`+", body)]))
        body = f"{fence}\n{body.rstrip()}\n{fence}\n"
    return f"---\n{yaml.safe_dump(properties, allow_unicode=True, sort_keys=False)}---\n{body}"
