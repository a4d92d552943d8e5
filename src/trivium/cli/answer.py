from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from rich.text import Text
from typer import Argument, Exit, Option

from trivium.answer.data import Context, Entry, Question, QuestionFile
from trivium.answer.results import Answer, Refusal, place_of
from trivium.cli import options
from trivium.cli.output import Writer, new_column, say, wants_jsonl, writing
from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.files.streams import chunks
from trivium.files.tables import TABLE_SUFFIXES, Table
from trivium.runtime.processes import joined

if TYPE_CHECKING:
    from trivium.files.spreadsheets import Cell

Answered = Iterable[tuple[Entry, Answer | Refusal]]


def answer(
    question: Annotated[str | None, Argument(help="The question.")] = None,
    files: Annotated[
        list[str] | None, Argument(help="Files and folders to search; standard input if left out.")
    ] = None,
    context: Annotated[str | None, Option(help="The text to read, instead of files.")] = None,
    data: Annotated[
        str | None, Option("--input", help="Many questions: SQuAD JSON, JSON Lines or a table.")
    ] = None,
    top_k: Annotated[int, Option(min=1, help="How many distinct answers to give.")] = 1,
    no_answer: options.NoAnswer = "auto",
    passages: options.Passages = None,
    read_all: options.ReadAll = False,
    model: options.Model = None,
    output: options.Output = None,
    format: Annotated[
        Literal["auto", "text", "jsonl", "csv"],
        Option(help="auto is text on a terminal; elsewhere --input gives jsonl, or its own table."),
    ] = "auto",
    input_format: Annotated[
        Literal["auto", "squad", "json", "jsonl", "csv", "tsv"], Option(help="That of --input.")
    ] = "auto",
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Find the answer to a question in a text, or in files and folders.

    Example: trivium answer "When does the gate close?" manuals --top-k 3
    """
    if data is None and question is None:
        raise InputError("give a question, or a file of questions with --input")
    names = [question, *(files or [])] if question and data is not None else files or []
    given = names or context is not None or data is None
    shared = _context(names, context, encoding, passages, read_all) if given else None
    entries: Iterable[Entry] = [Entry("", Question(question or "", shared or ""))]
    table, total, is_live = None, None, False
    if data is not None:
        suffix = None if input_format == "auto" else "." + input_format.replace("squad", "json")
        file = TextFile(data, encoding, suffix, options.column_names(columns))
        total = None if (is_live := file.is_pipe) else sum(1 for _ in QuestionFile(file, shared))
        if total == 0:
            raise InputError(f"{file} holds no questions")
        entries = QuestionFile(file, shared)
        table = entries.table

    read = [data, *(names or ["-"] * (context is None and data is None)), *_files_in(shared)]
    with writing(output, inputs=read) as out, joined() as processes:
        from trivium.answer.predictor import Answerer

        answerer = Answerer(
            model, no_answer=no_answer, device=device, precision=precision, threads=threads
        )
        predict = partial(answerer.answer_many, top_k=top_k, keep_going=data is not None)
        answered = (
            pair
            for chunk in out.flushing(chunks(entries, live=is_live, size=_size))
            for pair in zip(chunk, processes.map(predict, [e.item for e in chunk]), strict=True)
        )
        refused: list[object] = []
        results = _reported(out.track(answered, total), out, refused)
        is_batch = format == "auto" and data is not None and not out.is_terminal
        if wants_jsonl(format, out) or (
            is_batch and not table and out.suffix not in TABLE_SUFFIXES
        ):
            for _, result in results:
                out.record(result)
        elif format == "csv" or is_batch or out.suffix in TABLE_SUFFIXES:
            out.table(_rows(results, table), table)
        else:
            _show(results, out, with_questions=data is not None)
    if refused:
        raise Exit(2)


def _context(
    names: list[str], text: str | None, encoding: str, passages: int | None, read_all: bool
) -> Context:
    if text is not None:
        if names:
            raise InputError("give files or --context, not both")
        return text
    if len(names) <= 1 and (file := TextFile(names[0] if names else "-", encoding)).is_pipe:
        return file.read()
    return options.documents(names, encoding, passages, read_all) or ""


def _files_in(context: "Context | None") -> Iterable[str]:
    return () if context is None or isinstance(context, str) else context.names  # type: ignore[union-attr]


def _size(entry: Entry) -> int:
    context = getattr(entry.item, "context", "")
    return sum(map(len, entry.cells)) + (len(context) if isinstance(context, str) else 2000)


def _reported(answered: Answered, out: Writer, refused: list[object]) -> Answered:
    for entry, result in answered:
        where = "" if result.id is None else f"question {result.id}: "
        if isinstance(result, Refusal):
            refused[:] = [result]
            say(f"error: {where}{result.error}", "red")
        for warning in getattr(result, "warnings", ()):
            say(f"warning: {where}{warning}", "yellow")
        yield entry, result
        out.reached = where.removesuffix(": ")


def _show(answered: Answered, out: Writer, *, with_questions: bool) -> None:
    from trivium.cli.display import show_answer

    for entry, result in answered:
        if isinstance(result, Answer) and isinstance(entry.item, Question):
            if with_questions:
                out.show(Text(entry.item.question, "bold"))
            out.show(show_answer(result))


def _rows(answered: Answered, table: Table | None) -> Iterator[Sequence["Cell"]]:
    """The input's own cells, with the results beside them."""
    header = table.header.cells if table and table.header else ["id", "question"]
    yield [*header, *(new_column(name, header) for name in ("answer", "score", "source", "note"))]
    for entry, result in answered:
        own = entry.cells or [str(result.id or ""), getattr(entry.item, "question", "")]
        cells = [*own[: len(header)], *[""] * (len(header) - len(own))]
        if isinstance(result, Refusal):
            yield [*cells, "", None, "", f"error: {result.error}", *own[len(header) :]]
        else:
            note = "; ".join(result.warnings) or "no answer" * (not result.answer)
            found = result.answer, round(result.score, 4), place_of(result), note
            yield [*cells, *found, *own[len(header) :]]
