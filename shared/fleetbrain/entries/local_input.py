"""Turns the file, page or screenshot that `ingest_fragment` names into content. A server never runs it."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from fleetbrain.core import limits
from fleetbrain.core.entry import CATEGORIES
from fleetbrain.core.errors import Invalid, NotFound, TooLarge, shown
from fleetbrain.core.tags import split_tags
from fleetbrain.readers.files import File, checked, load, read_note
from fleetbrain.readers.folder import existing, local_file
from fleetbrain.readers.kinds import is_picture
from fleetbrain.readers.ocr import read_picture
from fleetbrain.readers.records import Note


def read_on_callers_side(arguments: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The arguments of `ingest_fragment` with a file or page turned into content, and warnings about it."""
    path, input_type = arguments["path"], arguments.get("input_type", "file")
    if input_type == "text" or arguments.get("content") is not None:
        return arguments, []
    try:
        if input_type == "url":
            from fleetbrain.readers.web import fetch_note

            note = replace(fetch_note(path), source_url=path)
        else:
            file = local_file(existing(path))
            is_screenshot = input_type == "screenshot" or is_picture(file.path)
            note = _read_screenshot(file) if is_screenshot else read_note(file.path, load(file))
    except NotFound as error:
        raise NotFound(f"{error}, or send text as content" if input_type != "url" else str(error)) from None
    except (Invalid, TooLarge) as error:
        raise (TooLarge if isinstance(error, TooLarge) else Invalid)(
            f"cannot add {shown(path, 200)}: {error}"
        ) from None
    except OSError as error:
        raise Invalid(f"cannot read {shown(path, 200)}: {error.strerror}") from None
    read = {"content": note.content or note.title, "title": note.title, "source_url": note.source_url}
    read["category"] = note.category if note.category in CATEGORIES else None
    stated = {
        name: value for name, value in arguments.items() if value is not None and name not in ("path", "input_type")
    }
    tags = [*split_tags(arguments.get("tags")), *note.tags]
    return {**read, **stated, "tags": tags}, list(note.warnings)


def _read_screenshot(file: File) -> Note:
    limits.check_size("the file", file.size, limits.FILE_BYTES)
    with file.open() as stream:
        return checked(read_picture(stream.read(), PurePosixPath(file.path).stem))
