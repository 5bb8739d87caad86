"""What people have added to a PDF page: the values of its form fields, and comments."""

import ctypes
from collections.abc import Callable, Iterator
from functools import partial

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from fleetbrain.core.identity import unix_lines

_SWITCHES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_NO_COMMENT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)


def annotations(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        if not (annotation := raw.FPDFPage_GetAnnot(page, at)):
            continue
        try:
            if line := _line(document, annotation):
                yield line
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _line(document: pdfium.PdfDocument, annotation: object) -> str | None:
    def own(key: bytes) -> str:
        return _string(partial(raw.FPDFAnnot_GetStringValue, annotation, key))

    def of_field(getter: Callable[..., int]) -> str:
        return _string(partial(getter, document.formenv, annotation))

    if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
        return None
    if (kind := raw.FPDFAnnot_GetSubtype(annotation)) != raw.FPDF_ANNOT_WIDGET:
        comment = "" if kind in _NO_COMMENT else own(b"Contents")
        return comment and f"Comment: {comment}"
    if document.formenv and (field := raw.FPDFAnnot_GetFormFieldType(document.formenv, annotation)) >= 0:
        if field in _SWITCHES and not raw.FPDFAnnot_IsChecked(document.formenv, annotation):
            return None
        if (
            field == raw.FPDF_FORMFIELD_TEXTFIELD
            and raw.FPDFAnnot_GetFormFieldFlags(document.formenv, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        ):
            return None
        name = of_field(raw.FPDFAnnot_GetFormFieldAlternateName) or of_field(raw.FPDFAnnot_GetFormFieldName)
        value = _chosen(document.formenv, annotation) or of_field(raw.FPDFAnnot_GetFormFieldValue)
    else:  # Merging PDFs often keeps the fields, and loses the form that lists them.
        name, value = own(b"TU") or own(b"T"), "" if own(b"V") == "Off" else own(b"V")
    return value and f"{name.rstrip(':')}: {value}"


def _chosen(form: object, annotation: object) -> str:
    """What a list shows. Its value is often a code, such as 2 for "50 mg"."""
    options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
    chosen = (at for at in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, at))
    return ", ".join(_string(partial(raw.FPDFAnnot_GetOptionLabel, form, annotation, at)) for at in chosen)


def _string(fill: Callable[..., int]) -> str:
    """PDFium says how much room a string needs when it is given none."""
    buffer = ctypes.create_string_buffer(size := fill(None, 0))
    fill(ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return unix_lines(buffer.raw.decode("utf-16-le", "replace")).strip("\0").strip()
