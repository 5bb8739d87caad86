"""An edit under an idempotency key is applied once, and a key is good for one edit."""

import pytest

from fleetbrain import Conflict


def test_a_retry_lands_once_however_many_edits_came_between(brain):
    log = brain.ingest_fragment("Log:").entry_id
    brain.update_entry(log, append="first", idempotency_key="k")
    for number in range(18):
        brain.update_entry(log, append=f"line {number}", idempotency_key=f"k{number}")
        if number in (0, 6, 7, 8, 15, 17):
            assert brain.update_entry(log, append="first", idempotency_key="k").content.count("first") == 1


def test_a_key_that_is_used_for_another_edit_is_a_conflict(brain):
    one, two = (brain.ingest_fragment(text).entry_id for text in ("One.", "Two."))
    brain.update_entry(one, append="x", idempotency_key="k")
    for reuse in (
        lambda: brain.update_entry(one, append="y", idempotency_key="k"),
        lambda: brain.update_entry(two, append="x", idempotency_key="k"),
        lambda: brain.delete_entry(one, idempotency_key="k"),
    ):
        with pytest.raises(Conflict, match="another edit"):
            reuse()


def test_a_retried_delete_does_not_undo_a_restore(brain):
    entry_id = brain.ingest_fragment("One.").entry_id
    brain.delete_entry(entry_id, idempotency_key="k")
    brain.restore_entry(entry_id)
    brain.delete_entry(entry_id, idempotency_key="k")
    assert brain.get_entry(entry_id).content == "One."
