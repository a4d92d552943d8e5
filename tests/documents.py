"""Small PDF and Word files."""

import io

import docx
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure


def pdf(*pages):
    content = io.BytesIO()
    with rc_context({"pdf.fonttype": 42}), PdfPages(content) as file:
        for text in pages:
            figure = Figure()
            figure.text(0.05, 0.5, text)
            file.savefig(figure)
    return content.getvalue()


def word(paragraph, row):
    document, content = docx.Document(), io.BytesIO()
    document.add_paragraph(paragraph)
    for cell, text in zip(document.add_table(1, len(row)).rows[0].cells, row, strict=True):
        cell.text = text
    document.save(content)
    return content.getvalue()
