"""The text in a picture, by RapidOCR. It comes with the `ocr` extra, and runs on the caller's side."""

import io
import os
import threading
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from fleetbrain.core.errors import Invalid, TooLarge
from fleetbrain.readers.records import Note
from fleetbrain.readers.sections import Sections

if TYPE_CHECKING:
    from PIL.Image import Image

HOW_TO_INSTALL = "install the ocr extra, with pip install 'fleetbrain[ocr]'"
PIXELS = 4_000_000
"""What the model is given at most. An A4 page then has 200 dots to the inch."""

_LARGEST = 5 * PIXELS  # Shrunk any further, the text of a screenshot would be misread.
_LONGEST_SIDE = 16_000
_ONE_AT_A_TIME = threading.Lock()


@cache
def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def read_picture(data: bytes, name: str) -> Note:
    if not is_installed():
        raise Invalid(f"to read the text in a picture, {HOW_TO_INSTALL}")
    from PIL import Image, ImageOps

    too_large = TooLarge(f"the picture is over the limit of {_LARGEST // 10**6} million pixels; crop or split it")
    try:
        picture: Image.Image = Image.open(io.BytesIO(data))
        if picture.width * picture.height > _LARGEST:
            raise too_large
        picture = ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError) as error:
        raise Invalid("not a readable picture; save it as PNG or JPEG") from error
    sections = Sections()
    sections.paragraph("\n".join(lines_in(Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture))))
    return sections.note(None, name, "a picture without text")


def lines_in(picture: "Image") -> list[str]:
    """From top to bottom. What stands side by side, such as the cells of a row, is one line."""
    scale = min(1, (PIXELS / (picture.width * picture.height)) ** 0.5, _LONGEST_SIDE / max(picture.size))
    size = max(round(picture.width * scale), 32), max(round(picture.height * scale), 32)
    with _ONE_AT_A_TIME:
        found = _engine()(picture.convert("RGB").resize(size))
    if not getattr(found, "txts", None):
        return []
    lines: list[list[tuple[float, str]]] = []
    bottom = -1.0
    for box, text in sorted(zip(found.boxes, found.txts, strict=True), key=lambda each: each[0][:, 1].mean()):
        if box[:, 1].mean() > bottom:
            lines.append([])
            bottom = box[:, 1].max()
        lines[-1].append((box[:, 0].min(), text.strip()))
    return ["  ".join(text for _, text in sorted(line)) for line in lines]


@cache
def _engine() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical", "Global.max_side_len": _LONGEST_SIDE})
