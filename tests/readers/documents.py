"""Real PDF and Word files."""

import io

import docx
from reportlab.pdfgen.canvas import Canvas


def pdf(*pages, **options):
    canvas = Canvas(data := io.BytesIO(), **options)
    for text in pages:
        canvas.drawString(70, 700, text)
        canvas.showPage()
    canvas.save()
    return data.getvalue()


def word(text):
    document = docx.Document()
    document.add_paragraph(text)
    document.save(data := io.BytesIO())
    return data.getvalue()
