"""Real PDF and Word files, and pictures."""

import io
import zipfile

import docx
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
_RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def pdf(*pages, title=None, **options):
    """A page is its lines of text, or a function that draws on the canvas."""
    canvas = Canvas(data := io.BytesIO(), **options)
    if title:
        canvas.setTitle(title)
    for page in pages:
        if callable(page):
            page(canvas)
        else:
            for at, line in enumerate(filter(None, page.split("\n"))):
                canvas.drawString(70, 700 - 14 * at, line)
        canvas.showPage()
    canvas.save()
    return data.getvalue()


def picture(text, background="white"):
    image = Image.new("RGBA", (640, 160), background)
    ImageDraw.Draw(image).multiline_text((20, 20), text, "black", ImageFont.load_default(32), spacing=24)
    image.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def scan(text, stamp=""):
    """A page for `pdf` that is a picture of the text."""

    def draw(canvas):
        canvas.setPageSize((240, 60))
        canvas.drawImage(ImageReader(io.BytesIO(picture(text))), 0, 0, 240, 60)
        canvas.drawString(200, 5, stamp)

    return draw


def word(text):
    document = docx.Document()
    document.add_paragraph(text)
    return saved(document)


def saved(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


def word_xml(body, listed=True, **parts):
    """For what python-docx cannot write. `parts` are named by their relation, such as `numbering`."""
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<w:document {_NAMESPACES}><w:body>{body}</w:body></w:document>")
        relations = "".join(f'<Relationship Type="{_RELATION}/{name}" Target="{name}.xml"/>' for name in parts)
        archive.writestr("word/_rels/document.xml.rels", f"<Relationships>{relations * listed}</Relationships>")
        for name, xml in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {_NAMESPACES}>{xml}</w:{name}>")
    return data.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, properties=""):
    inside = "".join(each if each.startswith("<") else run(each) for each in runs)
    return f"<w:p><w:pPr>{properties}</w:pPr>{inside}</w:p>"


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{text if text.startswith('<') else paragraph(text)}</w:tc>"


def table(*rows):
    """A row is a list of its cells: texts, or XML."""
    cells = ("".join(each if each.startswith("<") else cell(each) for each in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"
