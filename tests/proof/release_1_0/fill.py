"""Run by release 1.0.0: `fill.py TARGET VAULT` stores one of everything, and prints what is needed to find it again."""

import json
import os
import subprocess
import sys
import time

import fleetbrain

target, vault = sys.argv[1:]


def command(*words):
    return json.loads(
        subprocess.check_output([sys.executable, "-m", "fleetbrain", *words, "--json", "--brain", target])
    )


def as_agent(name):
    os.environ.update(FLEETBRAIN_AGENT=name, FLEETBRAIN_SHIP="ss1")
    return fleetbrain.Brain.open(target)


command("settings", "--categories", "recipes")
with as_agent("ada") as ada, as_agent("bo") as bo:
    old = ada.ingest_fragment("The gateway timeout is 30 seconds.", tags="ops", library="main").entry_id
    bo.update_entry(old, append="Or so.")
    new = bo.ingest_fragment("The gateway timeout is 90 seconds.", library="main", supersedes=old).entry_id
    claim = ada.search_first("How often do signing keys rotate?").claim
    answer = ada.ingest_fragment("Every 90 days.", answers=claim.claim_id).entry_id
    open_claim = bo.search_first("Who waters the plants?").claim.claim_id
    expired = ada.ingest_fragment("Soup of the day.", category="recipes", expires_at="2026-01-01").entry_id
    deleted, purged = (ada.ingest_fragment(text).entry_id for text in ("Deleted.", "Purged."))
    ada.delete_entry(deleted)
    ada.delete_entry(purged, purge=True)
command("index", vault)
key, revoked = (command("keys", "create", "--agent", name, "--ship", "ss1", "--scope", "read") for name in ("cy", "di"))
command("keys", "revoke", revoked["key_id"])
ids = {"old": old, "new": new, "answer": answer, "expired": expired, "deleted": deleted, "purged": purged}
print(json.dumps({**ids, "claim": open_claim, "key": key["key"], "revoked": revoked["key"], "at": time.time()}))
