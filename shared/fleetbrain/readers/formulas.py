"""Equations on one line, such as `(a+1)/2` and `x^2`: from Word's markup, and from MathML."""

import re
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from fleetbrain.core import limits
from fleetbrain.readers.notation import Run, joined, term

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_MATHML_TOKENS = {"mi", "mn", "mo", "ms", "mtext"}
_MATHML_SCRIPTS = {"msup": "^", "mover": "^", "msub": "_", "munder": "_", "msubsup": "_^", "munderover": "_^"}
_MATHML_STACKED = {"mfrac", "mroot", "msqrt", "mmultiscripts", *_MATHML_SCRIPTS}
_SPACES = re.compile(r"\s+")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), " ")
_WORD_STACKED = {"f", "rad", "nary", "sSup", "sSub", "sSubSup", "sPre", "limLow", "limUpp", "func"}


def word_formula(element: Element) -> str:
    """Of an element whose names have no namespace."""
    tag = element.tag

    def part(name: str) -> str:
        return "".join(map(word_formula, element.findall(name)))

    def setting(name: str, default: str) -> str:
        found = element.find(f"{tag}Pr/{name}")
        return default if found is None else found.get("val", "")

    match tag:
        case "t":
            return element.text or ""
        case "del" | "moveFrom":
            return ""
        case "f":
            return _fraction(part("num"), part("den"), has_bar=setting("type", "bar") != "noBar")
        case "sSup" | "sSub" | "sSubSup":
            base = _base(part("e"), is_stacked=any(element.find(f"e//{name}") is not None for name in ("f", "sSup")))
            return base + _scripts("_^", [part("sub"), part("sup")])
        case "sPre":
            return f"{_scripts('_^', [part('sub'), part('sup')])} {part('e')}"
        case "limLow" | "limUpp":
            return part("e") + _scripts("_" if tag == "limLow" else "^", [part("lim")])
        case "nary":
            return f"{setting('chr', '∫')}{_scripts('_^', [part('sub'), part('sup')])} {part('e')}"
        case "rad":
            return _root(part("e"), part("deg"))
        case "func":
            return f"{part('fName')} {part('e')}"
        case "acc":
            return part("e") + setting("chr", "\u0302")
        case "bar":
            return f"bar({part('e')})"
        case "d":
            inside = setting("sepChr", "|").join(map(word_formula, element.findall("e")))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(filter(None, map(word_formula, element)))
        case "mr":
            return ", ".join(map(word_formula, element.findall("e")))
    return joined([Run(word_formula(child), "formula" if child.tag in _WORD_STACKED else "line") for child in element])


def mathml_formula(node: "LexborNode", depth: int = 0) -> str:
    if depth > limits.NESTING:
        limits.too_deep()
    tag, children = node.tag, [child for child in node.iter() if child.is_element_node]
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if tag in ("mspace", "mtext"):  # Without their spaces, the numbers around them would run together.
        return _SPACES.sub(" ", node.text()) or " "
    if tag in _MATHML_TOKENS or not children:
        return node.text().strip().translate(_INVISIBLE_OPERATORS)
    parts = [mathml_formula(child, depth + 1) for child in children]
    if tag in _MATHML_SCRIPTS:
        base = _base(parts[0], is_stacked=children[0].css_first("mfrac, msup") is not None)
        return base + _scripts(_MATHML_SCRIPTS[tag], parts[1:])
    match tag, parts:
        case "mfrac", [above, below]:
            return _fraction(above, below, has_bar=node.attributes.get("linethickness") not in ("0", "0px", "0em"))
        case "mroot", [inside, degree]:
            return _root(inside, degree)
        case "mfenced", _:
            return (
                f"{node.attributes.get('open', '(') or ''}{', '.join(parts)}{node.attributes.get('close', ')') or ''}"
            )
        case "mtable", _:
            return "; ".join(parts)
        case "mmultiscripts", [base, *scripts]:
            split = next((at for at, child in enumerate(children[1:]) if child.tag == "mprescripts"), len(scripts))
            before, after = (_scripts("_^" * len(each), each) for each in (scripts[split + 1 :], scripts[:split]))
            return f"{before} {base}{after}".strip()
        case "menclose", _ if "strike" in (node.attributes.get("notation") or ""):
            return f"~~{' '.join(parts)}~~"
        case "mtr", _:
            return ", ".join(parts)
    stacked = (child.tag in _MATHML_STACKED or child.tag in ("mrow", "mstyle") for child in children)
    row = joined([Run(text, "formula" if apart else "line") for text, apart in zip(parts, stacked, strict=True)])
    return _root(row, "") if tag == "msqrt" else row


def _fraction(above: str, below: str, *, has_bar: bool) -> str:
    return f"{term(above)}/{term(below)}" if has_bar else f"{above}; {below}"


def _base(text: str, *, is_stacked: bool) -> str:
    """People type all of `3·10` or `m/s` into the base of a power, and only its end is seen to be raised."""
    return term(text) if is_stacked else text.strip()


def _scripts(signs: str, scripts: list[str]) -> str:
    return "".join(sign + term(script) for sign, script in zip(signs, scripts, strict=False) if script)


def _root(inside: str, degree: str) -> str:
    return f"{term(inside)}^(1/{term(degree)})" if degree else f"√({inside})"
