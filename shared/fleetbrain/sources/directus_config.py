"""The JSON config of `sync-directus`, and the token that goes with it."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.limits import load_json
from fleetbrain.sources.decoding import decode_text
from fleetbrain.sources.folder import existing

MAPPED = ("title", "body", "slug", "path", "tags", "category", "created_at", "updated_at", "source_url")

_TOP = {"url": str, "collections": list, "token_env": str, "env_file": str, "page_size": int}
_EACH = {"name": str, "collection": str, "primary_key": str, "fields": dict, "filter": dict, "html": list}
_JSON_TYPES = {str: "text", list: "an array", dict: "an object", int: "a whole number"}
_ADDRESS = re.compile(r"https?://[^\s/?#@]+(/[^\s?#]*)?")


@dataclass(frozen=True)
class CollectionConfig:
    name: str
    collection: str
    primary_key: str = "id"
    fields: dict[str, list[str]] = field(default_factory=dict)
    """Our field to the Directus fields that fill it, which may be dotted paths into relations."""
    filter: dict[str, Any] = field(default_factory=dict)
    html: list[str] | None = None
    """Fields that hold HTML. None: those that look like it."""


@dataclass(frozen=True)
class DirectusConfig:
    url: str
    collections: list[CollectionConfig]
    page_size: int
    token_name: str
    token: str | None = field(repr=False)


def load_config(path: Path) -> DirectusConfig:
    top = load_json(_read(path), str(path))
    if isinstance(top, dict) and any("token" in name.lower() and name != "token_env" for name in top):
        raise Invalid(f"{path} holds a token, and configs get committed; move it to DIRECTUS_TOKEN or .directus.env")
    _check(top, _TOP, str(path))
    beside = [path.parent / top["env_file"]] if "env_file" in top else []
    usual = [found for folder in (path.parent, Path()) if (found := folder / ".directus.env").is_file()]
    stored = dotenv_values(stream=io.StringIO(_read(files[0])), interpolate=False) if (files := beside or usual) else {}

    def variable(name: str) -> str | None:
        return (os.environ.get(name) or stored.get(name) or "").strip() or None

    # Neither is quoted in a message: an address may hold a password too.
    if not _ADDRESS.fullmatch(url := top.get("url") or variable("DIRECTUS_URL") or ""):
        raise Invalid(f'{path} needs a "url" such as https://cms.example.org, without a user, password or query')
    name = top.get("token_env", "DIRECTUS_TOKEN")
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise Invalid(f'"token_env" in {path} is the name of a variable, such as DIRECTUS_TOKEN, and not the token')
    if (token := variable(name)) and not re.fullmatch(r"[!-~]+", token):
        raise Invalid(f"the token in {name} holds characters that no token has; copy it again")
    collections = [
        _collection(each, f"collection {at} of {path}") for at, each in enumerate(top.get("collections", ()), 1)
    ]
    if not collections or len({each.collection for each in collections}) < len(collections):
        raise Invalid(f'{path} needs "collections": at least one, and each under a name of its own')
    if top.get("page_size", 1) < 1:
        raise Invalid(f'"page_size" in {path} is {top["page_size"]}; give 1 or more')
    return DirectusConfig(url.rstrip("/"), collections, top.get("page_size", 100), name, token)


def _collection(given: Any, where: str) -> CollectionConfig:
    stated: Any = {"name": given} if isinstance(given, str) else given
    _check(stated, _EACH, where)
    if not (name := stated.get("name") or stated.get("collection")):
        raise Invalid(f'{where} needs the "name" that it has in Directus')
    fields = {
        ours: [theirs] if isinstance(theirs, str) else theirs for ours, theirs in stated.get("fields", {}).items()
    }
    _check(fields, dict.fromkeys(MAPPED, list), f'"fields" of {where}')
    if not all(isinstance(each, str) for names in (*fields.values(), stated.get("html", ())) for each in names):
        raise Invalid(f'"fields" and "html" of {where} take the names of Directus fields, as text')
    return CollectionConfig(**{"collection": name, **stated, "name": name, "fields": fields})


def _check(given: Any, types: Mapping[str, type], where: str) -> None:
    if not isinstance(given, dict):
        raise Invalid(f"{where} must be a JSON object")
    for name, value in given.items():
        if name not in types:
            raise Invalid(f"{where} has the unknown key {shown(name)}; the keys are {', '.join(types)}")
        if type(value) is not types[name]:
            raise Invalid(f'"{name}" in {where} must be {_JSON_TYPES[types[name]]}')


def _read(path: Path) -> str:
    try:
        return decode_text(existing(path).read_bytes())
    except OSError as error:
        raise Invalid(f"cannot read {path}: {error.strerror}") from None
