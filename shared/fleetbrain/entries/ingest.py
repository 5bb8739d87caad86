"""The way of a write: normalize, store by identity, finish a correction, close a claim, index, find near matches."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from fleetbrain import results
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import BrainError, Conflict, Invalid, shown
from fleetbrain.core.identity import fragment_identity
from fleetbrain.core.ledger import Change, Ledger
from fleetbrain.core.limits import SLOW_CHARS
from fleetbrain.entries import duplicates
from fleetbrain.entries.classify import agreed_labels
from fleetbrain.entries.inherit import from_predecessor, library_asked_in
from fleetbrain.entries.normalize import Normalizer, outlined
from fleetbrain.entries.succession import check_succession, finish_succession
from fleetbrain.retrieval.judge.entities import entities_of
from fleetbrain.search import claims
from fleetbrain.search.questions import question_key
from fleetbrain.search.similar import neighbours
from fleetbrain.services import Services

_KEPT_QUESTIONS = 32
_DESCRIPTIVE = ("title", "category", "subcategory", "tags", "lifecycle", "expires_at", "review_after", "source_url")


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
    review_after: str | None = None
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
    ledger, settings = services.ledger, services.settings
    normalize = Normalizer(settings)
    new = _drafted(fragment, normalize)
    services.store.create()
    question = question_of(services, fragment.answers, normalize)
    inherited: dict[str, Any] = {}
    questions = [question] if question else []
    if question and fragment.answers:
        inherited |= claims.filters_asked_with(services.store, fragment.answers.strip(), question, caller)
        if not (new.library or inherited.get("library") or fragment.supersedes):
            inherited["library"] = library_asked_in(services.store, caller, fragment.answers.strip(), question)
    if fragment.supersedes:
        predecessor = ledger.require(fragment.supersedes)
        ledger.require_writable(predecessor)
        inherited |= from_predecessor(predecessor, new.content, normalize.title(None, predecessor.content))
        questions = [*predecessor.questions, *questions]
    if omitted := {name: value for name, value in inherited.items() if value and _omits(fragment, name)}:
        new = _drafted(replace(fragment, **omitted), normalize)
    if caller.access and not new.library:
        new = _drafted(replace(fragment, **omitted | {"library": caller.access.libraries[0]}), normalize)
    new = with_entities(_with_questions(replace(new, supersedes=fragment.supersedes or None), questions))
    remarks: list[str] = []
    has_category = bool(fragment.category or omitted.get("category"))
    if settings.auto_classify and not (has_category and new.tags):
        new, remarks = _classified(services, new, has_category)

    with services.store.batch() if new.supersedes else nullcontext():
        change = _store(ledger, caller, new)
        entry = change.after
        touched = [entry.entry_id, *finish_succession(ledger, entry)]
    if new.supersedes and not entry.deleted and not ledger.require(entry.entry_id).supersedes:
        services.schedule.index_after_write(touched)
        raise Conflict(f"another correction of {new.supersedes} came first; yours is stored as {entry.entry_id}")
    earlier: list[str] = []
    if question and not entry.deleted and not duplicates.edited(entry, new):
        earlier = claims.answer(services.store, question, entry, caller)
    if change.before.version:
        _warn_of_duplicate(ledger, change, new, fragment, normalize)
        remarks = []  # It keeps the labels that it had.
    vectorized, warnings = services.schedule.index_after_write(touched, slow=len(entry.content) > SLOW_CHARS)
    near = neighbours(services, entry, new.content, vectorized=vectorized, earlier=ledger.get_many(earlier))
    return results.Ingested(
        entry_id=entry.entry_id,
        title=entry.title or new.title,
        category=entry.category,
        write_status="success",
        vectorized=vectorized and not entry.deleted,
        duplicate=bool(change.before.version),
        active=None if entry.active and not duplicates.edited(entry, new) else False,
        similar=near.similar,
        conflicts=near.conflicts,
        warnings=normalize.warnings + remarks + warnings,
    )


def with_entities(entry: Entry) -> Entry:
    """Where a note's front matter would have them. Release 1.0.0 reads them there, and a filter finds them."""
    others = {name: value for name, value in entry.metadata.items() if name != "entities"}
    # A title that is cut from the text may end in half a name.
    entities = entities_of(entry.content, "" if entry.title.rstrip("….") in entry.content else entry.title)
    return replace(entry, metadata=others | ({"entities": entities} if entities else {}))


def _classified(services: Services, new: Entry, has_category: bool) -> tuple[Entry, list[str]]:
    """The entry, and what to tell its author. A write never fails for this."""
    try:
        labels = agreed_labels(services, new)
    except BrainError as error:
        return new, [f"it was not classified: {error}"]
    taken = []
    if labels.category and labels.category != new.category and not has_category:
        new = outlined(replace(new, category=labels.category))
        taken.append(f"the category {new.category}")
    if labels.tags and not new.tags:
        new = replace(new, tags=tuple(labels.tags))
        taken.append(f"the tags {', '.join(new.tags)}")
    return new, [f"it took {' and '.join(taken)} from similar entries; update_entry changes that"] if taken else []


def _omits(fragment: Fragment, name: str) -> bool:
    """A blank library is none that anyone chose, and would make a team's answer shared."""
    given = getattr(fragment, name)
    return given is None or (name == "library" and not given.strip())


def _store(ledger: Ledger, caller: Caller, new: Entry) -> Change:
    *others, last = duplicates.identities(ledger, new)

    def edit(present: Entry) -> Entry:
        if present.deleted or (present.identity != last and duplicates.another_fact(present, new)):
            return present
        if new.supersedes:
            check_succession(ledger, present, new.supersedes)
        if not present.version:
            return replace(new, entry_id=present.entry_id, identity=present.identity)
        entry = replace(present, supersedes=new.supersedes or present.supersedes)
        if duplicates.edited(present, new):
            return entry
        return _with_questions(duplicates.renewed(ledger, entry, new), list(new.questions))

    for identity in others:
        change = ledger.upsert(identity, caller, edit)
        if not duplicates.another_fact(change.before, new):
            return change
    return ledger.upsert(last, caller, edit)


def _with_questions(entry: Entry, questions: list[str]) -> Entry:
    known = {question_key(each): each for each in entry.questions}
    for question in questions:
        known.setdefault(question_key(question), question)
    return replace(entry, questions=tuple(known.values())[-_KEPT_QUESTIONS:])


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
        review_after=normalize.review_after(fragment.review_after),
        source=normalize.label(fragment.source) or "manual",
        source_url=normalize.label(fragment.source_url),
    )
    return outlined(entry)


def _warn_of_duplicate(ledger: Ledger, change: Change, new: Entry, fragment: Fragment, normalize: Normalizer) -> None:
    entry, known = change.after, f"this text was stored before, as {change.after.entry_id}"
    if reason := duplicates.why_unchanged(ledger, entry, new):
        normalize.warn(reason)
        return
    if entry.expires_at != change.before.expires_at and not fragment.expires_at:
        until = f"until {entry.expires_at}" if entry.expires_at else "and no longer expires"
        normalize.warn(f"{known}, and had expired; it is active again {until}")
    given = (name for name in _DESCRIPTIVE if getattr(fragment, name))
    if differing := [name for name in given if getattr(new, name) != getattr(entry, name)]:
        normalize.warn(f"{known}, which keeps its {', '.join(differing)}; change that with update_entry")


def question_of(services: Services, answers: str | None, normalize: Normalizer) -> str | None:
    if not (answers and claims.CLAIM_ID.fullmatch(claim_id := answers.strip())):
        return normalize.question(answers)
    if claim := claims.claims_on(services.store, claim_id).get(claim_id):
        return claim.query
    normalize.warn(
        f"{claim_id} is not known, or is over a day old; send the same content again with the question as answers"
    )
    return None
