from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from rich.text import Text
from typer import Argument, Exit, Option

from trivium.answer.data import Context, Question, read_questions
from trivium.answer.results import Refusal
from trivium.cli import options
from trivium.cli.output import say, wants_jsonl, writing
from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.runtime.processes import joined


def answer(
    question: Annotated[str | None, Argument(help="The question.")] = None,
    files: Annotated[
        list[str] | None, Argument(help="Text files to read; standard input if left out.")
    ] = None,
    context: Annotated[str | None, Option(help="The text to read, instead of files.")] = None,
    data: Annotated[
        str | None, Option("--input", help="Many questions: SQuAD JSON or JSON Lines.")
    ] = None,
    top_k: Annotated[int, Option(min=1, help="How many distinct answers to give.")] = 1,
    no_answer: options.NoAnswer = "auto",
    model: options.Model = None,
    output: options.Output = None,
    format: Annotated[
        Literal["auto", "text", "jsonl"],
        Option(help="auto is text, or jsonl when --input is not answered to a terminal."),
    ] = "auto",
    input_format: Annotated[
        Literal["auto", "squad", "json", "jsonl"], Option(help="The format of --input.")
    ] = "auto",
    encoding: options.Encoding = "utf-8",
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Find the answer to a question in a text.

    Example: trivium answer "When does the gate close?" notice.txt --top-k 3
    """
    rows: list[Question | Refusal]
    files = files or []
    if data is not None:
        files = [question, *files] if question else files
        shared = _context(files, context, encoding) if files or context is not None else None
        suffix = {"auto": None, "jsonl": ".jsonl"}.get(input_format, ".json")
        rows = list(read_questions(TextFile(data, encoding, suffix), context=shared))
        if not rows:
            raise InputError(f"{data} holds no questions")
    elif question is not None:
        rows = [Question(question, _context(files, context, encoding))]
    else:
        raise InputError("give a question, or a file of questions with --input")

    with writing(output, inputs=[data, *files]) as out, joined() as processes:
        from trivium.answer.predictor import Answerer
        from trivium.cli.display import show_answer

        answerer = Answerer(
            model, no_answer=no_answer, device=device, precision=precision, threads=threads
        )
        predict = partial(answerer.answer_many, top_k=top_k, keep_going=data is not None)
        results = processes.map(predict, rows)
        is_batch = format == "auto" and data is not None and not out.is_terminal
        as_jsonl, n_refused = is_batch or wants_jsonl(format, output), 0
        for result, row in zip(out.track(results, len(rows)), rows, strict=True):
            where = "" if result.id is None else f"question {result.id}: "
            if as_jsonl:
                out.record(result)
            if isinstance(result, Refusal):
                n_refused += 1
                say(f"error: {where}{result.error}", "red")
                continue
            for warning in result.warnings:
                say(f"warning: {where}{warning}", "yellow")
            if not as_jsonl and isinstance(row, Question):
                if data is not None:
                    out.show(Text(row.question, "bold"))
                out.show(show_answer(result, row.context))
    if n_refused:
        raise Exit(2)


def _context(files: list[str], text: str | None, encoding: str) -> Context:
    if text is not None:
        if files:
            raise InputError("give files or --context, not both")
        return text
    if files in ([], ["-"]):
        return TextFile("-", encoding).read()
    for name in files:
        if Path(name).is_dir():
            raise InputError(f"{name} is a folder; name the text files in it")
    return {name: TextFile(name, encoding).read() for name in files}
