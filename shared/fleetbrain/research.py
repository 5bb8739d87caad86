"""`brain_first`: the whole search-first flow around any web-search function."""

import asyncio
import inspect
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, overload

from fleetbrain.brain import Brain
from fleetbrain.core.errors import BrainError, NoBrain, RateLimited, Unavailable
from fleetbrain.core.limits import LABEL_CHARS
from fleetbrain.results import Verdict

log = logging.getLogger("fleetbrain")

_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0


@dataclass(frozen=True)
class Answer:
    text: str
    source: Literal["brain", "web"]
    entry_id: str | None
    """None if the web had nothing, or the brain could not store it."""


@overload
def brain_first(
    brain: Brain, web_search: Callable[[str], Awaitable[Any]], *, wait: float = ...
) -> Callable[[str], Awaitable[Answer]]: ...
@overload
def brain_first(brain: Brain, web_search: Callable[[str], Any], *, wait: float = ...) -> Callable[[str], Answer]: ...
def brain_first(brain: Brain, web_search: Callable[[str], Any], *, wait: float = 60) -> Callable[[str], Any]:
    """Wrap `web_search`, so that it runs only for what the fleet does not know yet, and its results are stored.

    It may be `async`, and may return text, or dictionaries and lists of them as search APIs do. While another agent
    holds the claim, the wrapper waits up to `wait` seconds for that answer. A brain that is down costs a logged warning
    and a web search, never the answer.
    """

    async def ask_async(question: str) -> Answer:
        loop = asyncio.get_running_loop()

        def search(text: str) -> object:
            return asyncio.run_coroutine_threadsafe(web_search(text), loop).result()

        return await asyncio.to_thread(_answer, brain, search, question, wait)

    if inspect.iscoroutinefunction(web_search):
        return ask_async
    return lambda question: _answer(brain, web_search, question, wait)


def _answer(brain: Brain, web_search: Callable[[str], Any], question: str, wait: float) -> Answer:
    try:
        verdict = _settled_verdict(brain, question, time.monotonic() + wait)
        if verdict.verdict == "found":
            entry = brain.get_entry(verdict.results[0].entry_id)
            return Answer(entry.content, "brain", entry.entry_id)
    except NoBrain:
        pass  # The first answer creates the file.
    except (Unavailable, RateLimited) as error:
        log.warning("searching the web without asking the brain: %s", error)
    if not (text := _as_text(web_search(question))):
        return Answer("", "web", None)
    try:
        stored = brain.ingest_fragment(text, title=question[:LABEL_CHARS], source="web", answers=question)
    except BrainError as error:
        log.warning("the answer was not stored: %s", error)
        return Answer(text, "web", None)
    return Answer(text, "web", stored.entry_id)


def _settled_verdict(brain: Brain, question: str, deadline: float) -> Verdict:
    verdict, pause = brain.search_first(question), _FIRST_PAUSE
    while verdict.verdict == "claimed" and time.monotonic() + pause < deadline:
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
        verdict = brain.search_first(question, claim=False)
        if verdict.verdict in ("weak", "missing"):  # The claim has lapsed.
            verdict = brain.search_first(question)
    return verdict


def _as_text(found: object) -> str:
    if isinstance(found, Mapping):
        texts = ((name, _as_text(value)) for name, value in found.items())
        return "\n".join(f"{name}: {text}" for name, text in texts if text)
    if isinstance(found, Iterable) and not isinstance(found, str | bytes):
        return "\n\n".join(filter(None, map(_as_text, found)))
    return found.decode(errors="replace") if isinstance(found, bytes) else "" if found is None else str(found).strip()
