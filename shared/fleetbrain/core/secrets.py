"""Well-known formats of keys and tokens. A shared memory is the last place for them."""

import re
from functools import cache

_PRIVATE_KEY_START = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# Up to its end marker; a key that was pasted without one ends where its Base64 does.
_PRIVATE_KEY = (
    _PRIVATE_KEY_START + r"(?:(?:(?!-----).){40,20000}+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"|(?:(?:\s|\\[rn])*+[A-Za-z0-9+/=]{20,}+)+)"
)
_RANDOM = r"(?=[\w-]{0,200}[0-9])"  # Tells a key from a long hyphenated name.

# Where a format has a group, only the group is secret.
_FORMATS = {
    "private key": _PRIVATE_KEY,
    "AWS access key": r"\b(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "AWS secret key": r"(?i:secret.?access.?key|aws.?secret(?:.?key)?)\W{1,6}([A-Za-z0-9/+]{40})(?![\w/+])",
    "GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})",
    "GitLab token": r"\bglpat-[\w-]{20,}",
    "Slack token": r"\b(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",
    "Slack webhook": r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
    "API key": rf"(?<![\w-])sk-{_RANDOM}(?=[\w-]{{0,60}}[A-Za-z0-9]{{16}})[\w-]{{20,}}",
    "Stripe key": r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    "Google API key": r"\bAIza[\w-]{35}",
    "Hugging Face token": r"\bhf_[A-Za-z0-9]{30,}",
    "package token": r"\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,})",
    "SendGrid key": r"\bSG\.[\w-]{22}\.[\w-]{43}",
    "fleetbrain key": r"\bfb_[0-9a-f]{12}_[\w-]{43}",
    "fleetbrain token": r"\bfb[acr]_[0-9a-f]{12}_[0-9a-f]{12}_[\w-]{43}",
    "JSON web token": r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",
    "bearer token": rf"\bBearer ({_RANDOM}[\w.~+/-]{{24,}}=*)",
    "password": r"://[^\s:/@?#]{0,100}+:(?![0-9]+[?#])([^\s@/<{$\[*][^\s@/]{2,200}+)@",
}


def holds_private_key(text: str) -> bool:
    return "PRIVATE KEY" in text and any(
        re.search(r"[A-Za-z0-9+/]{40}", key) for key in _patterns()["private key"].findall(text)
    )


def mask_secrets(text: str) -> tuple[str, list[str]]:
    """The text with each secret replaced by `[masked: its kind]`, and the kinds that were found."""
    kinds = []
    for kind, pattern in _patterns().items():
        pieces, at = [], 0
        for match in pattern.finditer(text):
            start, end = match.span(pattern.groups)
            pieces += [text[at:start], f"[masked: {kind}]"]
            at = end
        if pieces:
            text = "".join([*pieces, text[at:]])
            kinds.append(kind)
    return text, kinds


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {kind: re.compile(pattern, re.DOTALL | re.ASCII) for kind, pattern in _FORMATS.items()}
