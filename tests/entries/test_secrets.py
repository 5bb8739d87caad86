"""Secrets are masked before anything is stored. The samples are put together here, so that no scanner trips on them."""

import pytest

from fleetbrain.core.secrets import mask_secrets
from tests.helpers import agent, run, run_json

BODY = "a1B2c3D4e5" * 4
KEY_LINE = "-----{} OPENSSH " + "PRIVATE KEY-----"
SECRETS = [
    "AKIA" + BODY[:16].upper(),
    "aws_secret_access_key = " + BODY,
    "ghp_" + BODY[:36],
    "github_pat_" + BODY * 2,
    "glpat-" + BODY[:20],
    "xoxb-123-" + BODY[:24],
    "sk-ant-api03-" + BODY,
    "sk-proj-" + BODY,
    "sk_live_" + BODY[:24],
    "AIza" + BODY[:35],
    "hf_" + BODY[:34],
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    f"Authorization: Bearer {BODY}",
    f"postgres://app:{BODY[:12]}@db.internal/main",
    f"{KEY_LINE.format('BEGIN')}\n{BODY}\n{BODY}\n{KEY_LINE.format('END')}",
    f"{KEY_LINE.format('BEGIN')}\n{BODY}\n{BODY}",
]


@pytest.mark.parametrize("secret", SECRETS, ids=lambda secret: secret[:12])
def test_a_known_format_is_masked_and_the_text_around_it_stays(secret):
    masked, kinds = mask_secrets(f"Use {secret}, it works.")
    assert BODY[:10].lower() not in masked.lower()
    assert (masked[:4], masked[-11:], len(kinds)) == ("Use ", ", it works.", 1)
    assert mask_secrets(masked) == (masked, [])


def test_what_only_resembles_a_secret_stays():
    text = (
        "sk-learn-compatible-estimators-v2, task-" + BODY + ", commit 3f786850e387550fdab836ed7e6dc881de23001b, "
        "http://localhost:3000?email=bo@example.org, https://example.org?to=mailto:bo.b@example.org, "
        "https://example.org:8443/a@b, postgres://app:${PASSWORD}@db, Bearer tokens-are-described-in-the-standard"
    )
    assert mask_secrets(text) == (text, [])


def test_no_secret_reaches_the_file_through_any_field(local, path):
    brain, token = agent(local, "ada"), SECRETS[2]
    brain.search_first(f"why is {token} refused")
    stored = brain.ingest_fragment(
        f"Use {token}.",
        title=token,
        tags=token,
        source_url=f"https://example.org/?t={token}",
        answers=f"Is {token} valid?",
    )
    assert stored.warnings == ["a secret (GitHub token) was masked before storing; if it is real, rotate it"]
    edited = brain.update_entry(stored.entry_id, append=token)
    assert (edited.content, edited.warnings) == ("Use [masked: GitHub token].\n[masked: GitHub token]", stored.warnings)
    assert (
        BODY[:20].lower().encode() not in b"".join(each.read_bytes() for each in path.parent.glob("brain.db*")).lower()
    )


def test_masking_can_be_turned_off():
    run("settings", "--no-mask-secrets")
    assert run_json("add", SECRETS[0])["title"] == SECRETS[0]
