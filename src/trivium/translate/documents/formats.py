"""Which files are translated in which way."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, Protocol

from trivium.errors import InputError
from trivium.files.lines import BOM, TextFile
from trivium.settings import DocumentFormat as Format
from trivium.translate.documents.catalogues import json_pieces, translate_po, translate_xliff
from trivium.translate.documents.markup import html_pieces, markdown_pieces
from trivium.translate.documents.plain import subtitle_pieces
from trivium.translate.documents.units import Unit, filled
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
    """For every format but plain text, which is streamed."""
    warnings: list[str] = []

    def translate(units: Sequence[Unit]) -> Iterator[str]:
        results = translator.translate_many(unit.text for unit in units)
        for unit, result in zip(units, results, strict=True):
            warnings.extend(f"line {unit.line}: {unit.shield.restore(w)}" for w in result.warnings)
            yield result.text

    if format == "xliff":
        return Translation(translate_xliff(file, translate, translator.target), tuple(warnings))
    whole = "".join(file.lines(keep_bom=True))
    source = whole.removeprefix(BOM)
    if format == "po":
        return Translation(translate_po(source, file, translate), tuple(warnings))
    if format in ("html", "markdown"):
        pieces = (html_pieces if format == "html" else markdown_pieces)(source)
    else:
        pieces = (subtitle_pieces if format == "srt" else json_pieces)(source, file)
    text = filled(pieces, translate)
    return Translation(BOM * whole.startswith(BOM) + text, tuple(warnings))
