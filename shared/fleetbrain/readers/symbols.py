"""Word and HTML store a character of a symbol font as its place in the font: the µ of "5 µg" is an "m"."""

_SYMBOL = dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True))
_SYMBOL |= zip("abcdefghijklmnopqrstuvwxyz", "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True)
_SYMBOL |= zip("£¥«¬\xad®¯°±³´·¸¹º»¢²@ÒÓÔÖ×åÞ", "≤∞↔←↑→↓°±≥×•÷≠≡≈′″≅®©™√⋅∑⇒", strict=True)
_SYMBOL |= {same: same for same in " !#%&()*+,-./0123456789:;<=>?[]_{|}~"}
_WINGDINGS = dict(zip(" JKLlnoq§¨ßàèûüýþ", " ☺😐☹•■☐☐•☐←→→✗✓☒☒", strict=True))
FONTS = {"Symbol": _SYMBOL, "Wingdings": _WINGDINGS}


def symbols(text: str, font: str) -> str:
    """What we do not know becomes the replacement character, which shows that something stood there."""
    known = FONTS.get(font, {})
    return "".join(known.get(chr(ord(each) & 0xFF), "\ufffd") if _is_place(each) else each for each in text)


def _is_place(character: str) -> bool:
    return character <= "\xff" or "\uf000" <= character <= "\uf0ff"
