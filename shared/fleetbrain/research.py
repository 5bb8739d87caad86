"""`brain_first`: the whole search-first flow around any web-search function."""

import asyncio
import inspect
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, overload

from fleetbrain.brain import Brain
from fleetbrain.core.errors import BrainError, NoBrain, RateLimited, Unavailable, Unreachable
from fleetbrain.core.limits import LABEL_CHARS, QUESTION_CHARS
from fleetbrain.readers.web_results import address_in, as_text, is_empty, is_notice
from fleetbrain.results import Entry, Verdict
from fleetbrain.retrieval.pasted import telling_part
from fleetbrain.search.questions import kept_part

log = logging.getLogger("fleetbrain")

_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
_REST_SECONDS = 60
"""How long a brain that is down is left alone, so that not every search waits for it."""

Keep = Callable[[Any], bool]


@dataclass(frozen=True)
class Answer:
    text: str
    source: Literal["brain", "web"]
    entry_id: str | None
    """None if the web had nothing worth keeping, or the brain could not store it."""
    question: str | None = None
    """The one that the text was stored to answer, which may be another wording."""
    source_url: str | None = None


@overload
def brain_first(
    brain: Brain,
    web_search: Callable[[str], Awaitable[Any]],
    *,
    wait: float = ...,
    library: str | None = ...,
    review_after: str | None = ...,
    keep: Keep | None = ...,
) -> Callable[[str], Awaitable[Answer]]: ...
@overload
def brain_first(
    brain: Brain,
    web_search: Callable[[str], Any],
    *,
    wait: float = ...,
    library: str | None = ...,
    review_after: str | None = ...,
    keep: Keep | None = ...,
) -> Callable[[str], Answer]: ...
def brain_first(
    brain: Brain,
    web_search: Callable[[str], Any],
    *,
    wait: float = 60,
    library: str | None = None,
    review_after: str | None = None,
    keep: Keep | None = None,
) -> Callable[[str], Any]:
    """Wrap `web_search`, so that it runs only for what the fleet does not know yet, and its results are stored.

    It may be `async`, and may return text, or dictionaries and lists of them as search APIs do. While another agent
    holds the claim, the wrapper waits up to `wait` seconds for that answer. A brain that is down costs a logged warning
    and a web search, never the answer.

    Questions are asked and stored in `library`, and answers go stale at `review_after`, such as `30d`. `keep` gets what
    `web_search` returned, and says whether to store it. By default all is kept but notices such as "Access denied".
    """
    research = _Research(brain, wait, library, review_after, keep or (lambda found: not is_notice(as_text(found))))

    async def ask_async(question: str) -> Answer:
        loop = asyncio.get_running_loop()

        def search(text: str) -> object:
            return asyncio.run_coroutine_threadsafe(web_search(text), loop).result()

        return await asyncio.to_thread(research.answer, question, search)

    if inspect.iscoroutinefunction(web_search):
        return ask_async
    return lambda question: research.answer(question, web_search)


@dataclass
class _Research:
    brain: Brain
    wait: float
    library: str | None
    review_after: str | None
    keep: Keep
    down_until: float = 0.0

    def answer(self, question: str, web_search: Callable[[str], Any]) -> Answer:
        asked = question if len(question) <= QUESTION_CHARS else telling_part(question)
        verdict = None
        try:
            verdict = self._settled_verdict(asked) if time.monotonic() >= self.down_until else None
            if verdict and verdict.verdict == "found":
                entry = self.brain.get_entry(verdict.results[0].entry_id)
                return Answer(entry.content, "brain", entry.entry_id, verdict.results[0].question, entry.source_url)
        except NoBrain:
            pass  # The first answer creates the file.
        except (Unavailable, RateLimited) as error:
            log.warning("searching the web without asking the brain: %s", error)
            if isinstance(error, Unreachable):
                self.down_until = time.monotonic() + _REST_SECONDS
        entry_id = None
        try:
            found = web_search(question)
            if isinstance(found, Iterator):
                found = list(found)
            text, address = "" if is_empty(found, question) else as_text(found), address_in(found)
            if text and self.keep(found) and time.monotonic() >= self.down_until:
                entry_id = self._store(asked, text, address, verdict)
            return Answer(text, "web", entry_id, question, address)
        finally:
            # Others wait on the claim. It is open if nothing was stored, or if it was taken for another wording.
            if verdict and verdict.claim and verdict.verdict != "claimed":
                with suppress(BrainError):
                    self.brain.release_claim(verdict.claim.claim_id)

    def _settled_verdict(self, question: str) -> Verdict:
        deadline, pause = time.monotonic() + self.wait, _FIRST_PAUSE
        verdict = self.brain.search_first(question, library=self.library)
        while verdict.verdict == "claimed" and time.monotonic() + pause < deadline:
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
            verdict = self.brain.search_first(question, claim=False, library=self.library)
            if verdict.verdict in ("weak", "missing"):  # The claim has lapsed.
                verdict = self.brain.search_first(question, library=self.library)
        return verdict

    def _settle(self, question: str, text: str, doubted: list[Entry], fields: dict[str, Any]) -> str | None:
        """The web's answer confirms the entry that has its text, whose id is returned, and corrects the others."""
        same = next((each for each in doubted if each.content == text), None)
        others = [each for each in doubted if each is not same]
        # Only what was stored from the web is replaced. A person's note is reported, for a person to judge.
        if not same and (own := next((each for each in others if each.source == "web"), None)):
            fields["supersedes"] = own.entry_id
            others.remove(own)
        for other in others:
            self.brain.give_feedback(other.entry_id, "outdated", note="A web search now gives another answer.")
        return self.brain.give_feedback(same.entry_id, "helped", query=question).entry_id if same else None

    def _store(self, question: str, text: str, address: str | None, verdict: Verdict | None) -> str | None:
        fields: dict[str, Any] = {"library": self.library, "review_after": self.review_after, "source_url": address}
        try:
            if verdict and verdict.reason in ("stale", "disputed", "conflict"):
                hits = verdict.results[: 2 if verdict.reason == "conflict" else 1]
                if confirmed := self._settle(
                    question, text, [self.brain.get_entry(it.entry_id) for it in hits], fields
                ):
                    return confirmed
            stored = self.brain.ingest_fragment(
                text,
                title=kept_part(question)[:LABEL_CHARS],
                source="web",
                answers=question,
                **{name: value for name, value in fields.items() if value},  # An older server knows only some.
            )
        except BrainError as error:
            log.warning("the answer was not stored: %s", error)
            if isinstance(error, Unavailable):
                self.down_until = time.monotonic() + _REST_SECONDS
            return None
        return None if stored.active is False else stored.entry_id
