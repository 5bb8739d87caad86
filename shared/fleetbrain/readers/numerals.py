"""The numbers of list items, which documents count rather than store."""

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc")),
    *((50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_LARGEST = 3_999


def numeral(number: int, style: str) -> str:
    """`style` is how the first item is written: 1, 01, a, A, i or I."""
    if style not in ("a", "A", "i", "I") or not 0 < number <= _LARGEST:
        return f"{number:02}" if style == "01" else str(number)
    text = ""
    if style.lower() == "i":
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    else:
        while number:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    return text.upper() if style.isupper() else text


def whole_number(text: str | None, default: int) -> int:
    """From an attribute, which may be absent or hold anything."""
    try:
        return int((text or "")[:12])
    except ValueError:
        return default
