from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from typer import Exit, Option

from trivium.cli import options
from trivium.cli.output import Writer, new_column, say, wants_jsonl, writing
from trivium.errors import InputError
from trivium.files.folders import visible_files
from trivium.files.lines import TextFile, split_ending
from trivium.files.streams import chunks
from trivium.files.tables import Table, find_columns, read_table, require_distinct
from trivium.runtime.processes import Processes, joined

if TYPE_CHECKING:
    from trivium.translate.predictor import Translator
    from trivium.translate.results import Translation

T = TypeVar("T")
InputFormat = Literal[
    "auto", "text", "markdown", "html", "srt", "po", "xliff", "json", "csv", "tsv"
]


def translate(
    file: Annotated[str | None, options.FILE_OR_FOLDER] = None,
    text: options.Text = None,
    source: options.Source = None,
    target: options.Target = None,
    beam: options.Beam = None,
    paragraphs: Annotated[
        bool, Option("--paragraphs", help="Join hard-wrapped lines: one line out per paragraph.")
    ] = False,
    glossary: Annotated[
        str | None, Option(help="A table of terms and their fixed translations.")
    ] = None,
    column: Annotated[str | None, Option(help="In a table, the column to translate.")] = None,
    attention: Annotated[
        Path | None, Option(help="Draw the first sentences' attention to this picture.")
    ] = None,
    model: options.Model = None,
    output: options.Output = None,
    format: Annotated[
        Literal["auto", "text", "jsonl"], Option(help="jsonl adds each line's warnings.")
    ] = "auto",
    input_format: Annotated[InputFormat, Option(help="auto goes by the extension.")] = "auto",
    encoding: options.Encoding = "utf-8",
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Translate text, one line out for each line in; or a document, a table or a folder.

    Example: trivium translate letter.txt --from fr --to en
    """
    origin = options.input_file(file, text, encoding)
    is_folder = file is not None and Path(file).is_dir()
    if column and not is_folder and _format(origin, input_format) != "table":
        input_format = "csv"  # or any other separator
    if is_folder:
        _require_other_folder(Path(origin.path), output)
    elif _format(origin, input_format) == "text" and not origin.is_pipe:
        sum(1 for _ in origin.lines())  # a fault is found before the model is loaded
    if attention and (is_folder or origin.path == "-"):
        raise InputError("--attention needs --text or a text file")

    with joined() as processes:
        from trivium.translate.predictor import Translator

        translator = Translator(
            model, source=source, target=target, beam=beam,
            glossary=TextFile(glossary, encoding) if glossary else None,
            device=device, precision=precision, threads=threads,
        )  # fmt: skip
        job = _Job(translator, processes, input_format, format, paragraphs, column)
        if is_folder and output:
            job.folder(origin, output)
            return
        with writing(output, inputs=[str(origin.path), glossary]) as out:
            job.file(origin, out)
    if attention:
        from trivium.translate.alignment import plot_attention

        plot_attention(translator.attention(origin.read()), attention)


def _format(file: TextFile, chosen: InputFormat) -> str:
    from trivium.translate.documents.formats import format_of

    return format_of(file) if chosen == "auto" else "table" if chosen in ("csv", "tsv") else chosen


def _warn(file: TextFile, warning: str) -> None:
    say(f"warning: {file}, {warning}", "yellow")


def _require_other_folder(folder: Path, output: Path | None) -> None:
    if output is None or output.is_file() or folder.resolve().is_relative_to(output.resolve()):
        raise InputError(f"to translate {folder}, give --output a folder that does not hold it")


@dataclass(frozen=True)
class _Job:
    translator: "Translator"
    processes: Processes
    input_format: InputFormat
    output_format: str
    paragraphs: bool
    column: str | None

    def folder(self, root: TextFile, output: Path) -> None:
        """A file that cannot be translated is reported, and the rest go on."""
        folder, has_failed = Path(root.path), False
        found = visible_files(folder, lambda path, why: say(f"skipped {path}: {why}", "yellow"))
        for path in [p for p in found if not p.resolve().is_relative_to(output.resolve())]:
            file, written = replace(root, path=path), output / path.relative_to(folder)
            try:
                is_text = _format(file, self.input_format) == "text"
                if (
                    is_text
                    and self.input_format == "auto"
                    and file.suffix not in (".txt", ".text", "")
                ):
                    raise InputError(f"{path}: {file.suffix} files are not translated")
            except InputError as error:
                say(f"skipped {error}", "yellow")
                continue
            try:
                written.parent.mkdir(parents=True, exist_ok=True)
                with writing(written, inputs=[str(path)]) as out:
                    self.file(file, out)
            except InputError as error:
                say(f"error: {error}", "red")
                has_failed = True
        if has_failed:
            raise Exit(2)

    def file(self, file: TextFile, out: Writer) -> None:
        from trivium.translate.documents.formats import translated_stretches

        match _format(file, self.input_format):
            case "text":
                self._lines(file, out)
            case "table":
                chosen = None if self.input_format == "auto" else "." + self.input_format
                self._table(replace(file, read_as=chosen), out)
            case format:
                warn = partial(_warn, file)
                stretches = translated_stretches(self.translator, file, format, warn)  # type: ignore[arg-type]
                for line, text in out.track(stretches, None):
                    out.write(text)
                    out.reached = f"line {line}" * bool(line)

    def _lines(self, file: TextFile, out: Writer) -> None:
        from trivium.translate.documents.plain import joined_paragraphs

        def read() -> Iterator[tuple[int, str]]:
            return (
                joined_paragraphs(file.lines()) if self.paragraphs else enumerate(file.lines(), 1)
            )

        total = None if file.is_pipe else sum(1 for _ in read())
        split = ((number, *split_ending(line)) for number, line in read())
        for (_, _, ending), result in out.track(self._translated(split, file, out), total):
            if wants_jsonl(self.output_format, out):
                out.record(result)
            else:
                out.write(result.text + ("\r\n" if ending.endswith("\r\n") else "\n"))

    def _table(self, file: TextFile, out: Writer) -> None:
        find = partial(find_columns, usual={"text": [self.column or "text"]}, chosen={})
        table = read_table(file, lambda cells: bool(find(cells)))
        if table.header is None:
            first = next(table.rows, None)
            raise InputError(
                f"name the column of {file} to translate with --column; "
                f"its first row is {first.cells[:8] if first else 'empty'}"
            )
        index = find(table.header.cells)["text"]
        require_distinct(file, table.header, [index])
        out.table(self._rows(table, table.header.cells, index, file, out), table)

    def _rows(
        self, table: Table, header: list[str], index: int, file: TextFile, out: Writer
    ) -> Iterator[Sequence[str]]:
        name = f"{header[index].strip()}_{self.translator.target or 'translated'}"
        yield [*header, new_column(name, header)]
        rows = ((row.line, row.cell(index), row) for row in table.rows)
        for (_, cell, row), result in out.track(self._translated(rows, file, out), None):
            text = cell if result.text == cell else result.text  # a number stays a number
            yield [*map(row.cell, range(len(header))), text, *row.cells[len(header) :]]

    def _translated(
        self, items: Iterator[tuple[int, str, T]], file: TextFile, out: Writer
    ) -> Iterator[tuple[tuple[int, str, T], "Translation"]]:
        """Each item is a line's number, its text and anything else."""
        for chunk in out.flushing(chunks(items, live=file.is_pipe, size=lambda item: len(item[1]))):
            results = self.processes.map(self.translator.translate_many, [x[1] for x in chunk])
            for item, result in zip(chunk, results, strict=True):
                for warning in result.warnings:
                    _warn(file, f"line {item[0]}: {warning}")
                yield item, result
                out.reached = f"line {item[0]}"
