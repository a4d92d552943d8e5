import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from trivium.cli import options
from trivium.cli.output import Writer, wants_jsonl, writing
from trivium.errors import InputError
from trivium.runtime.processes import joined
from trivium.tag.conllu import conllu_field, format_sentence
from trivium.tag.data import WordFile
from trivium.tag.formats import InputFormat
from trivium.tag.labels import Field
from trivium.tag.raw_text import Untagged, ready_words
from trivium.tag.results import Sentence
from trivium.tag.streams import TagStream

if TYPE_CHECKING:
    from trivium.tag.predictor import Tagger

Format = Literal["auto", "text", "jsonl", "conllu", "columns"]
Predict = Callable[[Iterable[Untagged]], Iterable[Sentence]]


def tag(
    file: options.File = None,
    text: options.Text = None,
    lines: Annotated[
        bool, Option("--lines", help="In raw text, each line is one sentence.")
    ] = False,
    column: options.Column = None,
    model: options.Model = None,
    output: options.Output = None,
    format: Annotated[Format, Option(help="auto is the format of the input.")] = "auto",
    input_format: Annotated[
        InputFormat, Option(help="auto goes by the extension, then by the content.")
    ] = "auto",
    encoding: options.Encoding = "utf-8",
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Tag the words of raw text, CoNLL-U or a column file.

    Example: trivium tag --text "Ada Lovelace was born in London."
    """
    if model is None and column in ("upos", "xpos", "feats"):
        raise _wrong_field(f"the default model finds entities, not {column}", conllu_field(column))
    source = options.input_file(file, text, encoding)
    lines = lines or (source.path == "-" and os.isatty(0))
    kind = "text" if text is not None and input_format == "auto" else input_format
    stream = TagStream(source, kind, lines=lines)
    total = None if source.is_pipe else TagStream(source, kind, lines=lines).count_sentences()

    with writing(output, inputs=[str(source.path)]) as out, joined() as processes:
        from trivium.tag.predictor import Tagger

        tagger = Tagger(model, device=device, precision=precision, threads=threads)
        predict, field = partial(processes.map, tagger.tag_sentences), tagger.labels.field
        if column and stream.format != "columns":
            _require_field(conllu_field(column), field, tagger.checkpoint.name)
            field = conllu_field(column)
        if format == "auto":
            by_name: Format = "conllu" if out.suffix == ".conllu" else stream.format
            format = "jsonl" if wants_jsonl(format, out) else by_name
        if format == stream.format != "text":
            wanted = field if format == "conllu" else column
            stretches = _retagged(out.flushing(stream.parts()), predict, wanted, tagger)
            for number, stretch in enumerate(out.track(stretches, total), 1):
                out.write(stretch)
                out.reached = f"sentence {number}"
        else:
            parts = out.flushing(_untagged(stream, tagger))
            _write_new(
                out, out.track(chain.from_iterable(map(predict, parts)), total), format, field
            )


def _untagged(stream: TagStream, tagger: "Tagger") -> Iterator[Iterable[Untagged]]:
    if stream.format != "text":
        yield from (map(ready_words, part.words()) for part in stream.parts())
        return
    for origin, text in stream.texts():
        yield (one._replace(origin=origin) for one in tagger.split(text, lines=stream.by_line))


def _retagged(
    parts: Iterable[WordFile], predict: Predict, column: int | str | None, tagger: "Tagger"
) -> Iterator[str]:
    for part in parts:
        if part.sentences:
            column = part.find_column(column, tagger.labels.names)
        sentences = predict(map(ready_words, part.words()))
        yield from part.with_tags(column or 0, ([w.tag for w in one.words] for one in sentences))


def _require_field(wanted: Field, own: Field, model: str) -> None:
    """Any model may fill XPOS with its own part-of-speech tags; the other fields have a meaning."""
    if wanted != own and (wanted, own) != ("xpos", "upos"):
        raise _wrong_field(f"{model} predicts {own}, not {wanted}", wanted)


def _wrong_field(problem: str, wanted: Field) -> InputError:
    return InputError(
        f"{problem}. Train a model on a treebank, and use that:\n"
        "  trivium data UD_English-EWT --out ewt\n"
        f"  trivium train tag ewt/en_ewt-ud-train.conllu --column {wanted} --out {wanted}-model\n"
        f"  trivium tag FILE --model {wanted}-model"
    )


def _write_new(out: Writer, sentences: Iterable[Sentence], format: Format, field: Field) -> None:
    from trivium.cli.display import show_sentence

    for number, sentence in enumerate(sentences, 1):
        if format == "jsonl":
            out.record(sentence)
        elif format == "conllu":
            out.write(format_sentence(sentence, number, field))
        elif format == "columns":
            rows = (f"{word.form or word.text}\t{word.tag}\n" for word in sentence.words)
            out.write("".join(rows) + "\n")
        else:
            out.show(show_sentence(sentence))
        out.reached = f"sentence {number}"
