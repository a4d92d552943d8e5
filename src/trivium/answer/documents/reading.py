"""The text of a document, and the page or line of each place in it."""

import html
import threading
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from trivium.errors import InputError
from trivium.files.limits import require_document_size, require_modest_zip
from trivium.files.lines import TextFile
from trivium.text.html import html_runs

TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst", "")
READABLE_SUFFIXES = (*TEXT_SUFFIXES, ".htm", ".html", ".xhtml", ".pdf", ".docx")
_WORD_PARTS = ("/footnotes", "/endnotes", "/header", "/footer")
_PDFIUM = threading.Lock()
"""The library is not thread-safe."""


@dataclass(frozen=True)
class Document:
    text: str
    unit: Literal["line", "page"] = "line"
    starts: list[int] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    """Where each stretch of `text` starts, and its line or page; empty if `text` is the file."""
    problems: list[str] = field(default_factory=list)

    def place(self, offset: int) -> dict[str, int]:
        if not self.starts:
            return {self.unit: self.text.count("\n", 0, offset) + 1}
        return {self.unit: self.numbers[bisect_right(self.starts, offset) - 1]}


def read_document(path: Path, encoding: str) -> Document:
    file = TextFile(path, encoding)
    try:
        require_document_size(path)
        if file.suffix == ".pdf":
            return _pdf(path)
        if file.suffix == ".docx":
            return _joined(_word_paragraphs(path), "line")
        if file.suffix in (".htm", ".html", ".xhtml"):
            return _joined(_html_text(file.read()), "line")
        return Document(file.read())
    except InputError:
        raise
    except Exception as error:  # a damaged file can make a parser raise anything
        reason = getattr(error, "strerror", None) or f"it is not a readable {file.suffix} file"
        locked = "; it needs a password" * ("password" in str(error).lower())
        raise InputError(f"cannot read {path}: {reason}{locked}") from error


def _joined(
    stretches: Iterable[tuple[int, str]],
    unit: Literal["line", "page"],
    problems: Iterable[str] = (),
) -> Document:
    texts, starts, numbers, size = [], [], [], 0
    for number, text in stretches:
        texts.append(text)
        starts.append(size)
        numbers.append(number)
        size += len(text)
    return Document("".join(texts), unit, starts, numbers, list(problems))


def _pdf(path: Path) -> Document:
    import pypdfium2

    with _PDFIUM, closing(pypdfium2.PdfDocument(path)) as pdf:
        pages = [page.get_textpage().get_text_bounded() for page in pdf]
    # PDFium joins a word that was hyphenated at a line's end, and leaves \x02 for the hyphen.
    pages = [page.replace("\x02", "").replace("\r\n", " ") for page in pages]
    blank = [str(number) for number, page in enumerate(pages, 1) if not page.strip()]
    problems = [f"no text on page {', '.join(blank)}; a scan needs OCR first"] if blank else []
    return _joined(enumerate((page + "\n" for page in pages), 1), "page", problems)


def _word_paragraphs(path: Path) -> Iterator[tuple[int, str]]:
    """Word has no fixed pages or lines, so a "line" is a paragraph, or a row of a table."""
    import docx
    from docx.oxml import parse_xml

    require_modest_zip(path)
    document = docx.Document(str(path))
    related = (x for x in document.part.rels.values() if x.reltype.endswith(_WORD_PARTS))
    roots = [document.element.body, *(parse_xml(x.target_part.blob) for x in related)]
    return enumerate((text + "\n" for root in roots for text in _word_blocks(root)), 1)


def _word_blocks(parent: Any) -> Iterator[str]:
    """From the XML, since python-docx's own text leaves out tracked insertions and form fields."""
    for element in parent:
        kind = element.tag.rpartition("}")[2]
        if kind == "p":
            runs = element.xpath(".//w:r[not(ancestor::*[local-name() = 'Fallback'])]")
            yield "".join(run.text for run in runs)
        elif kind == "tr":
            yield " | ".join(_word_blocks(element))
        else:
            yield from _word_blocks(element)


def _html_text(source: str) -> Iterator[tuple[int, str]]:
    for run in html_runs(source):
        shown = [stretch for stretch in run if stretch.kind in ("text", "verbatim")]
        if any(stretch.source.strip() for stretch in shown):
            for stretch in shown:
                for extra, line in enumerate(stretch.source.replace("\r", "").split("\n")):
                    text = html.unescape(line)
                    yield stretch.line + extra, " " + text.lstrip() if extra else text
            yield shown[-1].line, "\n"
