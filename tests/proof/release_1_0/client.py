"""Run by release 1.0.0: `client.py URL KEY` calls every tool of a newer server, and prints the tools that it called."""

import sys

from fleetbrain import Brain, Conflict, NotFound
from fleetbrain.tools import TOOLS

QUESTION = "How long are audit logs kept?"


def refusal(call):
    try:
        call()
    except (Conflict, NotFound) as error:
        return type(error)


with Brain.open(sys.argv[1], key=sys.argv[2]) as brain:
    asked = brain.search_first(QUESTION)
    assert asked.verdict == "missing"
    assert [gap.query for gap in brain.get_gaps()] == [QUESTION]
    stored = brain.ingest_fragment("Audit logs are kept for 30 days.", answers=asked.claim.claim_id).entry_id
    assert brain.search_first(QUESTION).verdict == "found"
    assert brain.search_first("Who may read the audit logs?").verdict == "weak"
    assert brain.update_entry(stored, append="See [[Nothing]].", tags="ops").version == 2
    assert refusal(lambda: brain.update_entry(stored, title="Stale", if_version=1)) is Conflict
    for hits in (brain.search_brain("audit -x", tags="ops"), brain.search_by_category("knowledge"), brain.get_recent()):
        assert [hit.entry_id for hit in hits] == [stored]
    assert brain.get_entry(stored, version=1).content == "Audit logs are kept for 30 days."
    assert len(brain.get_history(stored)) == 2
    assert brain.get_connections(stored).unresolved == ["Nothing"]
    assert brain.analyze_graph().total_nodes == brain.get_stats().entries == 1
    assert brain.delete_entry(stored).deleted
    assert refusal(lambda: brain.get_entry(stored)) is NotFound
print(*TOOLS)
