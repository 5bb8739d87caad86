"""Pasted errors and commands: telling them from questions, and their message from the frames and ids around it."""

import re

TELLING_CHARS = 600

_FAILURE = re.compile(
    r"error|exception|fatal|panic|fail|denied|refus|cannot|can't|could ?n.t|unable|invalid|not found|no such|err!|^E\b",
    re.IGNORECASE,
)
_MACHINE_MADE = re.compile(
    r"""
      \w(?:Error|Exception|Warning)\b | (?i:\b(?:error|fatal|panic|warning|failed)\b[^ :]*(?:\ \S*\d\S*)?[:!\]])
    | \w:\ .+:\ \S | \w\w:\ \S+\ \S+\ \S            # program: message
    | ^[$>#]\ | \s--?[A-Za-z]                       # a prompt, or a flag
    | \b[A-Z]{3,}_[A-Z_]{3,}\b.*\s.*[^?]$
    """,
    re.VERBOSE,
)
_QUESTION = re.compile(r"(?:what|which|who|when|where|why|how|is|are|do|does|can|should|will)\b", re.IGNORECASE)
_QUOTED_FAILURE = re.compile(r"(?:error|exception|fatal): \S|`\S+ \S+ \S|\s--?[A-Za-z]", re.IGNORECASE)
_CODE = re.compile(r"[\w.][/=:\\]\S|\w\.[A-Za-z]{2}|[#>:] |[\"`]|\w_\w|, .*\.")
_FRAME = re.compile(
    r"""
      ^[ \t]*File\ "[^\n]*",\ line\ \d+[^\n]*(?:\n[ \t]{4}[^\n]*)*   # Python's, with the code below it
    | ^[ \t]*(?:at\ \S+(?:\ \S+){0,3}[)\d]|\#\d+\ [^\n]*|\.\.\.\ \d+\ more|Traceback\ \(most[^\n]*)[ \t]*$
    """,
    re.VERBOSE | re.MULTILINE,
)
_PARTICULARS = re.compile(
    r"""
      \b\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:[\d:.,]+Z?)? | \b\d\d:\d\d:\d\d[\d.,]*   # times
    | \b0x[0-9a-f]{9,}\b | \b(?=[a-f-]{0,12}\d)[0-9a-f][0-9a-f-]{11,}\b           # addresses, hashes and ids
    | \b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?                                          # hosts
    | (?<![\w.@~/\\-])(?:[A-Za-z]:)?[/\\](?:[\w.@~-]+[/\\])+                      # folders; the file's name stays
    | \x1b\[[\d;]*m | [^\w\s]{4,}                                                 # colours and rules
    """,
    re.VERBOSE,
)


def is_pasted(text: str) -> bool:
    text = text.strip()
    if "\n" in text:
        return reports_failure(text) or not text.endswith("?") or any(map(is_pasted, text.splitlines()))
    return (_QUOTED_FAILURE if _QUESTION.match(text) else _MACHINE_MADE).search(text) is not None


def may_be_pasted(text: str) -> bool:
    """It is no question, and has a path, a setting or a complaint. Keywords can look like that too."""
    return not _QUESTION.match(text) and not text.endswith("?") and (reports_failure(text) or bool(_CODE.search(text)))


def reports_failure(text: str) -> bool:
    return _FAILURE.search(text) is not None


def without_particulars(text: str) -> str:
    return _PARTICULARS.sub(" ", text)


def telling_lines(text: str) -> list[str]:
    """Each line once, without frames and particulars. Of a long paste, the lines around its failures."""
    cleaned = _FRAME.sub("", text.replace("\r", ""))
    if reports_failure(text):  # In a command or a question, an address or a date may be the point.
        cleaned = without_particulars(cleaned)
    worded = (" ".join(line.split()) for line in cleaned.splitlines() if re.search(r"[^\W\d_]{2}", line))
    # Lines that differ only in their numbers are one line.
    lines = list({re.sub(r"\d+", "", line): line for line in worded}.values()) or [" ".join(text.split())]
    failures = [at for at, line in enumerate(lines) if reports_failure(line)] or [len(lines) - 1]
    # A trace opens or closes with its cause.
    ends = (*failures[:1], *failures[-3:])
    order = sorted(range(len(lines)), key=lambda at: (at not in failures[-1:], min(abs(at - it) for it in ends), -at))
    kept, room = {}, TELLING_CHARS
    for at in order:
        if len(line := _shortened(lines[at])) <= room:
            kept[at] = line
            room -= len(line) + 1
    return [kept[at] for at in sorted(kept)]


def telling_part(text: str) -> str:
    """What to search for. A question of ordinary length is left as it is."""
    return "\n".join(telling_lines(text)) if is_pasted(text) or len(text) > TELLING_CHARS else text


def _shortened(line: str) -> str:
    most = TELLING_CHARS * 2 // 3
    return line if len(line) <= most else f"{line[: most // 2]} {line[-most // 2 :]}"
