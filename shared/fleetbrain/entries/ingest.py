"""The way of a write: normalize, store by identity, finish a correction, close a claim, index, find near matches."""

from contextlib import nullcontext
from dataclasses import dataclass, replace

from fleetbrain import results
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Conflict, Invalid, shown
from fleetbrain.core.identity import fragment_identity
from fleetbrain.core.ledger import Change
from fleetbrain.core.limits import SLOW_CHARS
from fleetbrain.core.times import now
from fleetbrain.entries.normalize import Normalizer, outlined
from fleetbrain.entries.succession import check_succession, finish_succession
from fleetbrain.search import claims
from fleetbrain.search.questions import question_key
from fleetbrain.search.similar import similar
from fleetbrain.services import Services

_KEPT_QUESTIONS = 32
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


def ingest(services: Services, caller: Caller, fragment: Fragment) -> results.Ingested:
    normalize = Normalizer(services.settings)
    new = _drafted(fragment, normalize)
    services.store.create()
    question = question_of(services, fragment.answers, normalize)

    def edit(present: Entry) -> Entry:
        if present.deleted:
            return present
        entry = _revived(present, new) if present.version else replace(new, entry_id=present.entry_id)
        if fragment.supersedes:
            check_succession(services.ledger, present, fragment.supersedes)
            entry = replace(entry, supersedes=fragment.supersedes)
        if question and question_key(question) not in map(question_key, entry.questions):
            entry = replace(entry, questions=(*entry.questions, question)[-_KEPT_QUESTIONS:])
        return entry

    with services.store.batch() if fragment.supersedes else nullcontext():
        change = services.ledger.upsert(new.identity, caller, edit)
        entry = change.after
        touched = [entry.entry_id, *finish_succession(services.ledger, entry)]
    if fragment.supersedes and not entry.deleted and not services.ledger.require(entry.entry_id).supersedes:
        services.schedule.index_after_write(touched)
        raise Conflict(f"another correction of {fragment.supersedes} came first; yours is stored as {entry.entry_id}")
    if question and not entry.deleted:
        claims.answer(services.store, question, entry.entry_id, caller)
    if change.before.version:
        _warn_of_duplicate(change, new, fragment, normalize)
    vectorized, warnings = services.schedule.index_after_write(touched, slow=len(entry.content) > SLOW_CHARS)
    return results.Ingested(
        entry_id=entry.entry_id,
        title=entry.title or new.title,
        category=entry.category,
        write_status="success",
        vectorized=vectorized and not entry.deleted,
        duplicate=bool(change.before.version),
        similar=similar(services, entry.entry_id, new.content, vectorized=vectorized),
        warnings=normalize.warnings + warnings,
    )


def _drafted(fragment: Fragment, normalize: Normalizer) -> Entry:
    content, library = normalize.content(fragment.content), normalize.label(fragment.library)
    entry = Entry(
        entry_id="",
        identity=fragment_identity(library, content),
        title=normalize.title(fragment.title, content),
        content=content,
        category=normalize.category(fragment.category),
        subcategory=normalize.label(fragment.subcategory),
        tags=normalize.tags(fragment.tags),
        library=library,
        lifecycle=normalize.label(fragment.lifecycle),
        expires_at=normalize.expires_at(fragment.expires_at),
        source=normalize.label(fragment.source) or "manual",
        source_url=normalize.label(fragment.source_url),
    )
    return outlined(entry)


def _revived(present: Entry, new: Entry) -> Entry:
    expired = present.expires_at and not present.active and not present.superseded_by
    if expired and not _edited(present) and new.expires_at != present.expires_at:
        return replace(present, expires_at=new.expires_at, updated_at=now())
    return present


def _edited(entry: Entry) -> bool:
    return fragment_identity(entry.library, entry.content) != entry.identity


def _warn_of_duplicate(change: Change, new: Entry, fragment: Fragment, normalize: Normalizer) -> None:
    entry, known = change.after, f"this text was stored before, as {change.after.entry_id}"
    if entry.deleted:
        normalize.warn(f"{known}, which has been deleted, so this call changed nothing; if it is right, reword it")
    elif entry.superseded_by:
        normalize.warn(f"{known}, which is superseded by {entry.superseded_by} and stays so; read that")
    elif _edited(entry):
        normalize.warn(f"{known}, which has been edited since and stays so; read it")
    elif differing := [
        name for name in _DESCRIPTIVE if getattr(fragment, name) and getattr(new, name) != getattr(entry, name)
    ]:
        normalize.warn(f"{known}, which keeps its {', '.join(differing)}; change that with update_entry")


def question_of(services: Services, answers: str | None, normalize: Normalizer) -> str | None:
    if not (answers and claims.CLAIM_ID.fullmatch(claim_id := answers.strip())):
        return normalize.label(answers)
    if claim := claims.claims_on(services.store, claim_id).get(claim_id):
        return claim.query
    normalize.warn(
        f"{claim_id} is not known, or is over a day old; send the same content again with the question as answers"
    )
    return None
