"""A small brain of invented notes. `python -m tests.server.console.sample` draws docs/console.png from it."""

import os
import tempfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from fleetbrain import environment
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.retrieval.embedding import DEFAULT_MODEL, load_embedder
from fleetbrain.services import Services
from tests.helpers import ROOT, agent, index, serving, write_files
from tests.stack.browser import chromium

RUNBOOKS = {
    "Idempotency keys": "A retry is safe only if the server can tell that it has seen the request. Send one key for "
    "each operation, and the same key on every attempt. [[Webhook delivery]] depends on it.",
    "Circuit breakers": "After five failures in a row, stop calling a service for 30 seconds, then let one probe "
    "through. A breaker ends the retries that [[Timeouts and deadlines]] only shorten.",
    "Rate limits": "The payments API allows 100 requests a second for each account, then answers 429 with "
    "Retry-After. Wait at least that long: see [[Retry with backoff and jitter]].",
    "Timeouts and deadlines": "Give each request a deadline and pass what is left of it downstream. A retry that "
    "starts after the caller has given up is pure load.",
    "Webhook delivery": "Failed webhooks are retried for a day, as in [[Retry with backoff and jitter]], then moved "
    "to the [[Dead-letter queues|dead-letter queue]].",
    "Dead-letter queues": "A message that fails five times is set aside. Fix the cause, then replay the queue; "
    "[[Idempotency keys]] make that harmless.",
    "Connection pools": "Size a Postgres pool by the database's cores, not by the number of workers. Waiting for a "
    "connection counts against [[Timeouts and deadlines]].",
    "Rotating certificates": "Renew TLS certificates a month before they expire, and reload the proxy afterwards.",
}

BACKOFF = """\
# Retry with backoff and jitter

When a service stumbles, clients that retry on a fixed schedule all come back at the same moment and knock it over \
again. Wait longer after each failure, and **pick the wait at random**.

```python
def pause(attempt, base=0.1, cap=20.0):
    return random.uniform(0, min(cap, base * 2**attempt))
```

## What to retry

| Reply | Retry? | Why |
|---|---|---|
| `429` | After `Retry-After` | See [[Rate limits]] |
| `502`, `503` | Yes, up to five times | The fault is usually brief |
| Timeout | Only with [[Idempotency keys\\|an idempotency key]] | It may have succeeded |
| Other `4xx` | No | It would fail the same way |
"""

BUDGET = """\
> [!tip] Retry in one layer only
> Three layers that each try three times turn one request into 27.

- [x] Stop when the caller's time is up: [[Timeouts and deadlines]]
- [ ] Put [[Circuit breakers]] around the payments client
"""


def fill(services, folder):
    """Returns the id of the entry on backoff, which has two versions, a correction and links both ways."""
    notes = {
        f"{title}.md": f"---\ncategory: project_doc\ncreated: {date.today() - timedelta(3 + 5 * age)}\n---\n{text}\n"
        for age, (title, text) in enumerate(RUNBOOKS.items())
    }
    index(services, write_files(folder / "runbooks", notes))
    scout, reviewer = agent(services, "scout"), agent(services, "reviewer")
    wrong = scout.ingest_fragment("# Retry every second\n\nRetry a failed request once a second until it works.")
    backoff = scout.ingest_fragment(
        BACKOFF,
        tags=["http", "reliability"],
        source="web-search",
        source_url="https://example.com/backoff",
        supersedes=wrong.entry_id,
    )
    reviewer.update_entry(backoff.entry_id, append=BUDGET)
    reviewer.ingest_fragment(
        "# Checkout outage: a retry storm\n\nEvery worker retried failed payment requests at once, which kept the "
        "service down for 40 minutes. Fixed by [[Retry with backoff and jitter]].",
        category="session_record",
    )
    for asker in (scout, reviewer, scout):
        asker.search_brain("Which GPU drivers does the render farm need?")
    reviewer.search_brain("Who approves a new vendor contract?")
    return backoff.entry_id


def use(services):
    """A few days' work of a small fleet, which leaves a case of each kind for review."""
    scout, reviewer, coder = (agent(services, name) for name in ("scout", "reviewer", "coder"))
    wait = scout.ingest_fragment(
        "Wait for as long as the Retry-After header says, then back off as usual.",
        answers="How long should I wait before a retry after a 429?",
    )
    for each in (reviewer, coder):
        each.search_first("How long should I wait before a retry after a 429?")
        each.give_feedback(wait.entry_id, "helped")
    coder.search_first("Which GPU drivers does the render farm need?", category="config_script")
    port = scout.ingest_fragment("The VPN listens on port 1194.")
    coder.give_feedback(port.entry_id, "outdated", note="Refused since Monday.")
    scout.ingest_fragment("The office opens at 08:00.")
    coder.ingest_fragment("The office opens at 09:00.")
    scout.ingest_fragment("Node 18 reaches end of life on 30 April 2025.", review_after="2025-01-01")
    services.meter.flush()


def main():
    os.environ["FLEETBRAIN_AGENT"] = "curator"
    model = load_embedder(DEFAULT_MODEL, environment.model_cache())
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "brain.db"
        with closing(SqliteBackend(str(path))) as backend:
            backend.store.create()
            backoff = fill(services := Services(backend, lambda _: model), Path(scratch))
            use(services)
        with serving(path) as server, chromium() as browser:
            page = browser.new_page(viewport={"width": 1440, "height": 860}, device_scale_factor=1.5)
            page.goto(f"{server.url}/#/?q=how+long+should+I+wait+before+a+retry+after+a+429")
            page.locator(f"[data-entry={backoff}]").click()
            page.locator(".canvas path").first.wait_for(state="attached")
            page.screenshot(path=ROOT / "docs/console.png")


if __name__ == "__main__":
    main()
