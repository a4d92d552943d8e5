"""Which files are translated in which way."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, Protocol

from trivium.errors import InputError
from trivium.files.lines import BOM, TextFile
from trivium.files.memory import rereadable
from trivium.files.records import json_rows
from trivium.files.streams import chunks
from trivium.settings import DocumentFormat as Format
from trivium.translate.documents.catalogues import json_pieces, translate_po, translate_xliff
from trivium.translate.documents.markup import html_pieces, markdown_pieces
from trivium.translate.documents.plain import subtitle_pieces
from trivium.translate.documents.units import Piece, Unit, filled
from trivium.translate.results import Translation

_SUFFIXES: dict[Format | Literal["table"], str] = {
    "markdown": ".md .markdown",
    "html": ".html .htm .xhtml",
    "srt": ".srt",
    "po": ".po .pot",
    "xliff": ".xlf .xliff",
    "json": ".json .jsonl",
    "table": ".csv .tsv .xlsx",
}
_REFUSED = (
    ".ass .conll .conllu .doc .docx .epub .ini .ipynb .mdx .odp .ods .odt .pdf .ppt .pptx "
    ".properties .resx .rst .rtf .ssa .strings .svg .tex .tmx .toml .ts .vtt .xls .xml .yaml .yml"
)
_CHARSET = re.compile(
    r"""(<(?:meta\b[^<>]*\bcharset|\?xml\b[^<>]*\bencoding)\s*=\s*["']?)(?!utf-8)[\w-]+""", re.I
)


class _Translator(Protocol):
    target: str | None

    def translate_many(self, texts: Iterable[str]) -> Iterator[Translation]: ...


def format_of(file: TextFile) -> Format | Literal["table"]:
    if file.suffix in _REFUSED.split():
        raise InputError(
            f"{file}: translating would break the structure of a {file.suffix} file; "
            "--input-format text treats it as plain lines"
        )
    return next((name for name, own in _SUFFIXES.items() if file.suffix in own.split()), "text")


def translate_document(translator: _Translator, file: TextFile, format: Format) -> Translation:
    warnings: list[str] = []
    stretches = translated_stretches(translator, file, format, warnings.append)
    return Translation("".join(text for _, text in stretches), tuple(warnings))


def translated_stretches(
    translator: _Translator, file: TextFile, format: Format, warn: Callable[[str], None]
) -> Iterator[tuple[int, str]]:
    """For every format but plain text. Each comes with the line of the source that it reaches."""

    def translate(units: Sequence[Unit]) -> Iterator[str]:
        results = translator.translate_many(unit.text for unit in units)
        for unit, result in zip(units, results, strict=True):
            unit.is_doubtful = bool(result.warnings)
            for warning in result.warnings:
                warn(f"line {unit.line}: {unit.shield.restore(warning)}")
            yield result.text

    if format == "xliff":
        yield from translate_xliff(file, translate, translator.target)
    elif format == "po":
        yield from translate_po(file.read(), file, translate)
    else:
        for pieces in _pieces(rereadable(file), format):
            yield from filled(pieces, translate)


def _pieces(file: TextFile, format: Format) -> Iterator[Iterable[Piece]]:
    if format == "json":
        for _ in json_rows(file):  # only to refuse what is not JSON
            pass
        line = 1
        for chunk in chunks(file.lines(keep_bom=True), live=False):  # no string spans lines
            yield json_pieces("".join(chunk), line)
            line += len(chunk)
        return
    whole = "".join(file.lines(keep_bom=True))
    source = whole.removeprefix(BOM)
    yield [BOM * whole.startswith(BOM)]
    if format == "html":
        yield html_pieces(_CHARSET.sub(r"\1utf-8", source))  # as it will be written
    else:
        yield markdown_pieces(source) if format == "markdown" else subtitle_pieces(source, file)
