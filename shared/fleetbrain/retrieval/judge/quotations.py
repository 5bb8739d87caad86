"""Evidence for a pasted error or command. Here the roles turn round: the paste must hold what the entry quotes."""

import math
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from fleetbrain.retrieval.judge.rules import Evidence, Lack
from fleetbrain.retrieval.judge.symbols import other_symbols
from fleetbrain.retrieval.judge.words import Word, words_of
from fleetbrain.retrieval.pasted import is_pasted, reports_failure, telling_lines, without_particulars

_MARKED = re.compile(r"```\w*\n(.*?)```|`([^`\n]+)`|[\"“]([^\"“”\n]+ [^\"“”\n]+)[\"”]", re.DOTALL)
_CLAUSE_END = re.compile(r"[.;!?:]\s|\n| (?:means|when|fails with|says|is fixed|is caused) ")
_PLACEHOLDER = re.compile(
    r"""
      <[^<>]+> | \{[^{}]+\} | \[[^\[\]]+\] | \$\w+ | \b[A-Za-z]\b
    | (?<!\S)\S*[/@*]\S+ | (?<!\S)[\w-]+\.[a-z0-9]{2,4}(?!\S) | (?<==)\S+              # paths, files and values
    | (?i:\b(?:foo|bar|xx+|name|file|dir|path|host|port|user|input|output|out|src|dst|url)\b)
    """,
    re.VERBOSE,
)
_NAME = re.compile(r"(?<!\w)['\"]([^'\"\s]+)['\"]")
_ANOTHER_MESSAGE = 3
_FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
_CODE = re.compile(r"[a-z][A-Z]|[A-Z]{4}|\d{3}")
_BEFORE_A_CODE = re.compile(r"(?:(?i:error|errno|code|status|exit|http)\W{0,3}|[A-Z]{1,5}-?)$")


class Quotation(NamedTuple):
    text: str
    marked: bool
    """By backticks or quotes, or by being a stored question. Otherwise it is only a clause of the entry."""
    words: list[Word]
    line_start: int


def quoted_in(paste: str, text: str, questions: Sequence[str]) -> tuple[int, Evidence] | None:
    """For the quotation of `text` that the paste holds most of: where its line starts, and the evidence."""
    words = words_of(paste)
    held = {word.term for word in words}

    def merit(quotation: Quotation) -> float:
        terms = _telling_terms(quotation.words)
        return len(terms & held) ** 2 / (len(terms) + 1) * (1 + quotation.marked)

    best = max(_quotations(text, questions), key=merit)
    return (best.line_start, _evidence(paste, words, best, " ".join([text, *questions]))) if merit(best) else None


def _quotations(text: str, questions: Sequence[str]) -> Iterator[Quotation]:
    marked = [line for match in _MARKED.finditer(text) for line in "".join(match.groups("")).splitlines()]
    marked += [line for question in questions for line in telling_lines(question)]
    clauses = _CLAUSE_END.split(_MARKED.sub(lambda match: match[2] or "\n", text))
    for each in dict.fromkeys([*marked, *clauses]):
        cleaned = without_particulars(each)
        yield Quotation(cleaned, each in marked, words_of(cleaned), text.rfind("\n", 0, max(text.find(each), 0)) + 1)


def _evidence(paste: str, words: list[Word], quotation: Quotation, entry_text: str) -> Evidence:
    held = {word.term for word in words}
    quoted = _telling_terms(quotation.words)
    in_entry = {word.term for word in words_of(entry_text)}
    matcher = SequenceMatcher(None, [it.term for it in quotation.words], [it.term for it in words], autojunk=False)
    run = matcher.find_longest_match()
    line = _line_at(paste, words[run.b].start)
    on_line = _telling_terms(words_of(line))
    failures = [_telling_terms(words_of(each)) for each in paste.splitlines() if reports_failure(each)]
    our_flags, their_flags = set(_FLAG.findall(quotation.text)), set(_FLAG.findall(line))
    signals = {
        "marked": quotation.marked,
        "surely_pasted": is_pasted(paste),
        "held": math.log(len(quoted & held)),
        "held_share": len(quoted & held) / len(quoted),
        "run": math.log(run.size),
        "run_share": run.size / len(quotation.words),
        "code_held": any(word.term in held and _CODE.search(word.typed) for word in quotation.words),
        "line_share": len(on_line & in_entry) / max(len(on_line), 1),
        "failure_share": max((len(each & in_entry) / max(len(each), 1) for each in failures), default=0),
        "also_held": math.log1p(len((_telling_terms(words) & in_entry) - quoted)),
        "failure": bool(failures),
        "beside_failure": bool(failures) and not reports_failure(line),
        "flags_held": bool(our_flags & their_flags),
        "flags_lacking": len(our_flags - set(_FLAG.findall(paste))) / max(len(our_flags), 1),
        "flags_unknown": len(their_flags - set(_FLAG.findall(entry_text))) / max(len(their_flags), 1),
    }
    # A few words of a command are found in any entry that has just those words.
    if run.size == len(words) > 1 and not signals["flags_unknown"]:
        return Evidence("paste", signals, [], complete=True)
    lacks = [*_lacks(quotation, matcher, held, entry_text), *other_symbols(line, entry_text)]
    return Evidence("paste", signals, lacks + _other_names(quotation, line) + _other_ending(quotation, lacks))


def _lacks(quotation: Quotation, matcher: "SequenceMatcher[str]", held: set[str], entry_text: str) -> Iterator[Lack]:
    """The quotation's words that the paste lacks. A sample path is harmless, and a quoted name is not."""
    placeholders = [range(*match.span()) for match in _PLACEHOLDER.finditer(quotation.text)]
    after_flag = {match.end() + 1 for match in _FLAG.finditer(quotation.text)}
    for operation, start, end, _, _ in matcher.get_opcodes():
        for at, word in enumerate(quotation.words[start:end], start):
            if word.term in held or (word.kind == "filler" and word.plain not in ("not", "no")):
                continue
            signals = {
                "number": word.kind == "number",
                "code": bool(_CODE.search(word.typed)),
                "error_code": word.kind == "number" and bool(_BEFORE_A_CODE.search(quotation.text[: word.start])),
                "placeholder": any(word.start in each for each in placeholders),
                "quoted": quotation.text[word.start - 1 : word.start] in ("'", '"'),
                "capitals": word.typed.isupper(),
                "last": at == len(quotation.words) - 1,
                "in_failure": reports_failure(quotation.text),
                "after_flags": word.start > min(after_flag, default=word.start),
                "argument": word.start in after_flag,
                "repeated": entry_text.casefold().count(word.plain) > 1 and len(word.plain) > 2,
                "replaced": operation == "replace" and at == start > 0,
                "inside": start > 0 and end < len(quotation.words),
                "leading": start == 0,
                "marked": quotation.marked,
            }
            sample = any(signals[name] for name in ("placeholder", "argument", "number", "capitals"))
            named = not signals["after_flags"] and (signals["quoted"] or (signals["replaced"] and quotation.marked))
            yield Lack(word, signals, signals["error_code"] or (named and not sample))


def _other_names(quotation: Quotation, line: str) -> list[Lack]:
    """`'react-dom'` holds every word of `'react'`, and is another module."""
    theirs = _NAME.findall(line)
    lacking = [
        name for name in _NAME.findall(quotation.text) if name not in theirs and any(name in it for it in theirs)
    ]
    return [Lack(words[0], {}, decisive=True) for name in lacking if len(name) > 1 and (words := words_of(name))]


def _other_ending(quotation: Quotation, lacks: list[Lack]) -> list[Lack]:
    """A message that starts alike and goes on differently."""
    plain = [lack for lack in lacks if lack.word.kind == "plain" and not lack.signals.get("placeholder")]
    if quotation.marked and reports_failure(quotation.text) and len(plain) >= _ANOTHER_MESSAGE:
        return [Lack(plain[0].word, {}, decisive=True)]
    return []


def _telling_terms(words: Sequence[Word]) -> set[str]:
    return {word.term for word in words if word.kind != "filler"}


def _line_at(text: str, offset: int) -> str:
    return text.split("\n")[text.count("\n", 0, offset)]
