"""The JSON config of `sync-directus`, and the token that goes with it."""

import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from dotenv import dotenv_values
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.limits import load_json
from fleetbrain.readers.decoding import decode_text
from fleetbrain.readers.folder import existing

_OurField = Literal["title", "body", "slug", "path", "tags", "category", "created_at", "updated_at", "source_url"]
_TheirFields = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]
_STRICT = ConfigDict(strict=True, extra="forbid", frozen=True)
_ADDRESS = re.compile(r"https?://[^\s/?#@]+(/[^\s?#]*)?")


class CollectionConfig(BaseModel):
    model_config = _STRICT

    name: str = Field(min_length=1)
    collection: str
    primary_key: str = "id"
    fields: dict[_OurField, _TheirFields] = {}
    """Our field to the Directus fields that fill it, which may be dotted paths into relations."""
    filter: dict[str, Any] = {}
    html: list[str] | None = None
    """Fields that hold HTML. None: those that look like it."""

    @model_validator(mode="before")
    @classmethod
    def _one_name_serves_for_both(cls, given: object) -> object:
        stated = {"name": given} if isinstance(given, str) else given
        if isinstance(stated, dict) and (name := stated.get("name") or stated.get("collection")):
            return {"collection": name, **stated, "name": name}
        return stated


class _ConfigFile(BaseModel):
    model_config = _STRICT

    url: str = ""
    collections: list[CollectionConfig] = []
    token_env: str = Field("DIRECTUS_TOKEN", pattern=r"^[A-Z_][A-Z0-9_]*$")
    env_file: str | None = None
    page_size: int = Field(100, ge=1)


@dataclass(frozen=True)
class DirectusConfig:
    url: str
    collections: list[CollectionConfig]
    page_size: int
    token_name: str
    token: str | None = field(repr=False)


def load_config(path: Path) -> DirectusConfig:
    """No message quotes a value: it may be a token, or an address with a password."""
    stated = _validated(path)
    stored = _env_file(path, stated.env_file)

    def variable(name: str) -> str | None:
        return (os.environ.get(name) or stored.get(name) or "").strip() or None

    if not _ADDRESS.fullmatch(url := stated.url or variable("DIRECTUS_URL") or ""):
        raise Invalid(f'{path} needs a "url" such as https://cms.example.org, without a user, password or query')
    if (token := variable(stated.token_env)) and not re.fullmatch(r"[!-~]+", token):
        raise Invalid(f"the token in {stated.token_env} holds characters that no token has; copy it again")
    names = [each.collection for each in stated.collections]
    if not names or len(set(names)) < len(names):
        raise Invalid(f'{path} needs "collections": at least one, and each under a name of its own')
    return DirectusConfig(url.rstrip("/"), stated.collections, stated.page_size, stated.token_env, token)


def _validated(path: Path) -> _ConfigFile:
    given = load_json(_read(path), str(path))
    if not isinstance(given, dict):
        raise Invalid(f"{path} must be a JSON object")
    if any("token" in name.lower() and name != "token_env" for name in given):
        raise Invalid(f"{path} holds a token, and configs get committed; move it to DIRECTUS_TOKEN or .directus.env")
    try:
        return _ConfigFile.model_validate(given)
    except ValidationError as failure:
        error = failure.errors()[0]
    place = ".".join(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden":
        keys = (_ConfigFile if len(error["loc"]) == 1 else CollectionConfig).model_fields
        raise Invalid(f"{path} has the unknown key {shown(place)}; the keys there are {', '.join(keys)}")
    raise Invalid(f"{shown(place)} in {path}: {error['msg']}")


def _env_file(config: Path, named: str | None) -> dict[str, str | None]:
    usual = (found for folder in (config.parent, Path()) if (found := folder / ".directus.env").is_file())
    file = config.parent / named if named else next(usual, None)
    return dotenv_values(stream=io.StringIO(_read(file)), interpolate=False) if file else {}


def _read(path: Path) -> str:
    try:
        return decode_text(existing(path).read_bytes())
    except OSError as error:
        raise Invalid(f"cannot read {path}: {error.strerror}") from None
