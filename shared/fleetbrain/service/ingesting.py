"""The way of a write: clean, store by identity, finish a correction, close a claim, index, find near matches."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

from fleetbrain import results
from fleetbrain.core.entry import CATEGORIES, Caller, Entry
from fleetbrain.core.errors import BrainError, Conflict, Invalid, NotFound, TooLarge, shown
from fleetbrain.core.filters import Filters
from fleetbrain.core.identity import fragment_identity
from fleetbrain.core.ledger import Change
from fleetbrain.core.limits import SLOW_CHARS
from fleetbrain.core.ports import Probe
from fleetbrain.core.succession import check_succession, finish_succession
from fleetbrain.core.tags import split_tags
from fleetbrain.core.times import now
from fleetbrain.fleet import claims
from fleetbrain.fleet.questions import question_key
from fleetbrain.service.cleaning import Cleaner, outlined
from fleetbrain.service.home import Home

_KEPT_QUESTIONS = 32
_SIMILAR_COSINE = 0.8
_SIMILAR_CHARS = 1_000
_SIMILAR_ENTRIES = 3
_SIMILAR_SECONDS = 1.0
_DESCRIPTIVE = ("title", "category", "subcategory", "tags", "lifecycle", "expires_at", "source_url")


@dataclass(frozen=True, kw_only=True)
class Fragment:
    content: str
    source: str = "manual"
    title: str | None = None
    category: str | None = None
    subcategory: str | None = None
    tags: list[str] | str | None = None
    library: str | None = None
    lifecycle: str | None = None
    expires_at: str | None = None
    source_url: str | None = None
    supersedes: str | None = None
    answers: str | None = None


def text_of(content: str | None, path: str | None, input_type: str) -> str:
    if content is not None and path is None:
        return content
    if content is not None or path is None:
        raise Invalid("send either content, or path with input_type")
    if input_type != "text":
        raise Invalid(f"a server does not read the {input_type} {shown(path)}; send content, or input_type text")
    return path


def read_on_callers_side(arguments: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The arguments of `ingest_fragment` with a file or page turned into content, and warnings about it."""
    from fleetbrain.sources.files import load, read_note
    from fleetbrain.sources.folder import existing, local_file

    path, input_type = arguments["path"], arguments.get("input_type", "file")
    if input_type == "text" or arguments.get("content") is not None:
        return arguments, []
    try:
        if input_type == "url":
            from fleetbrain.sources.web import fetch_note

            note = replace(fetch_note(path), source_url=path)
        else:
            file = local_file(existing(path))
            note = read_note(file.path, load(file))
    except NotFound as error:
        raise NotFound(f"{error}, or send text as content" if input_type == "file" else str(error)) from None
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


def ingest(home: Home, caller: Caller, fragment: Fragment) -> results.Ingested:
    clean = Cleaner(home.backend.settings)
    new = _drafted(fragment, clean)
    home.store.create()
    question = question_of(home, fragment.answers, clean)

    def edit(present: Entry) -> Entry:
        if present.deleted:
            return present
        entry = _revived(present, new) if present.version else replace(new, entry_id=present.entry_id)
        if fragment.supersedes:
            check_succession(home.ledger, present, fragment.supersedes)
            entry = replace(entry, supersedes=fragment.supersedes)
        if question and question_key(question) not in map(question_key, entry.questions):
            entry = replace(entry, questions=(*entry.questions, question)[-_KEPT_QUESTIONS:])
        return entry

    with home.store.batch() if fragment.supersedes else nullcontext():
        change = home.ledger.upsert(new.identity, caller, edit)
        entry = change.after
        touched = [entry.entry_id, *finish_succession(home.ledger, entry)]
    if fragment.supersedes and not entry.deleted and not home.ledger.require(entry.entry_id).supersedes:
        home.settle(touched)
        raise Conflict(f"another correction of {fragment.supersedes} came first; yours is stored as {entry.entry_id}")
    if question and not entry.deleted:
        claims.answer(home.store, question, entry.entry_id, caller)
    if change.before.version:
        _warn_of_duplicate(change, new, fragment, clean)
    vectorized, warnings = home.settle(touched, slow=len(entry.content) > SLOW_CHARS)
    return results.Ingested(
        entry_id=entry.entry_id,
        title=entry.title or new.title,
        category=entry.category,
        write_status="success",
        vectorized=vectorized and not entry.deleted,
        duplicate=bool(change.before.version),
        similar=_similar(home, entry.entry_id, new.content, vectorized=vectorized),
        warnings=clean.warnings + warnings,
    )


def _drafted(fragment: Fragment, clean: Cleaner) -> Entry:
    content, library = clean.content(fragment.content), clean.label(fragment.library)
    entry = Entry(
        entry_id="",
        identity=fragment_identity(library, content),
        title=clean.title(fragment.title, content),
        content=content,
        category=clean.category(fragment.category),
        subcategory=clean.label(fragment.subcategory),
        tags=clean.tags(fragment.tags),
        library=library,
        lifecycle=clean.label(fragment.lifecycle),
        expires_at=clean.expires_at(fragment.expires_at),
        source=clean.label(fragment.source) or "manual",
        source_url=clean.label(fragment.source_url),
    )
    return outlined(entry)


def _revived(present: Entry, new: Entry) -> Entry:
    expired = present.expires_at and not present.active and not present.superseded_by
    if expired and not _edited(present) and new.expires_at != present.expires_at:
        return replace(present, expires_at=new.expires_at, updated_at=now())
    return present


def _edited(entry: Entry) -> bool:
    return fragment_identity(entry.library, entry.content) != entry.identity


def _warn_of_duplicate(change: Change, new: Entry, fragment: Fragment, clean: Cleaner) -> None:
    entry, known = change.after, f"this text was stored before, as {change.after.entry_id}"
    if entry.deleted:
        clean.warn(f"{known}, which has been deleted, so this call changed nothing; if it is right, reword it")
    elif entry.superseded_by:
        clean.warn(f"{known}, which is superseded by {entry.superseded_by} and stays so; read that")
    elif _edited(entry):
        clean.warn(f"{known}, which has been edited since and stays so; read it")
    elif differing := [
        name for name in _DESCRIPTIVE if getattr(fragment, name) and getattr(new, name) != getattr(entry, name)
    ]:
        clean.warn(f"{known}, which keeps its {', '.join(differing)}; change that with update_entry")


def question_of(home: Home, answers: str | None, clean: Cleaner) -> str | None:
    if not (answers and claims.CLAIM_ID.fullmatch(claim_id := answers.strip())):
        return clean.label(answers)
    if claim := claims.claims_on(home.store, claim_id).get(claim_id):
        return claim.query
    clean.warn(
        f"{claim_id} is not known, or is over a day old; send the same content again with the question as answers"
    )
    return None


def _similar(home: Home, entry_id: str, content: str, *, vectorized: bool) -> list[results.Similar] | None:
    import numpy as np

    from fleetbrain.retrieval.calibration import calibrate

    with suppress(BrainError):
        embedder = home.embedder()
        made = list(home.index.vectors([entry_id]).values()) if vectorized else []
        vector = made[0] if made else embedder.embed([content[:_SIMILAR_CHARS]])[0]
        probe = Probe(Filters(), _SIMILAR_ENTRIES + 1, vector=vector, model=embedder.name, timeout=_SIMILAR_SECONDS)
        pool = home.index.candidates(probe)
        cosines = calibrate(embedder)(pool.cosine)
        near = [pool.entry_ids[at] for at in np.argsort(-cosines) if cosines[at] >= _SIMILAR_COSINE]
        others = home.ledger.get_many([each for each in near if each != entry_id][:_SIMILAR_ENTRIES])
        return [results.Similar(entry_id=each.entry_id, title=each.title) for each in others if each.active]
    return None
