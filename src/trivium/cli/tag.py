from collections.abc import Iterable
from typing import Annotated, Literal

from typer import Option

from trivium.cli import options
from trivium.cli.output import Writer, wants_jsonl, writing
from trivium.errors import InputError
from trivium.files.lines import BOM
from trivium.runtime.processes import joined
from trivium.tag import formats
from trivium.tag.conllu import ConlluFile, conllu_field, format_sentence
from trivium.tag.labels import Field
from trivium.tag.raw_text import ready_words
from trivium.tag.results import Sentence

Format = Literal["auto", "text", "jsonl", "conllu", "columns"]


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
        formats.InputFormat, Option(help="auto goes by the extension, then by the content.")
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
    source, content = options.input_lines(file, text, encoding)
    if input_format == "auto":
        input_format = "text" if text is not None else formats.detect(source, content)
    words = None if input_format == "text" else formats.parse(source, content, input_format)
    if wants_jsonl(format, output):
        format = "jsonl"
    elif format == "auto":
        format = "conllu" if output and output.suffix == ".conllu" else input_format

    with writing(output, inputs=[file]) as out, joined() as processes:
        from trivium.tag.predictor import Tagger

        tagger = Tagger(model, device=device, precision=precision, threads=threads)
        field = tagger.labels.field
        if column and (words is None or isinstance(words, ConlluFile)):
            _require_field(conllu_field(column), field, tagger.checkpoint.name)
            field = conllu_field(column)
        if words is None:
            untagged = tagger.split("".join(content).removeprefix(BOM), lines=lines)
            sentences = processes.map(tagger.tag_sentences, untagged)
            _write_new(out, out.track(sentences, None), format, field)
            return
        sentences = processes.map(tagger.tag_sentences, map(ready_words, words.words()))
        tagged = out.track(sentences, len(words.sentences))
        if format != input_format:
            _write_new(out, tagged, format, field)
            return
        place = (
            field
            if isinstance(words, ConlluFile)
            else words.find_column(column, tagger.labels.names)
        )
        for stretch in words.with_tags(place, ([w.tag for w in one.words] for one in tagged)):
            out.write(stretch)


def _require_field(wanted: Field, own: Field, model: str) -> None:
    """Any model may fill XPOS with its own part-of-speech tags; the other fields have a meaning."""
    if wanted != own and (wanted, own) != ("xpos", "upos"):
        raise _wrong_field(f"{model} predicts {own}, not {wanted}", wanted)


def _wrong_field(problem: str, wanted: Field) -> InputError:
    return InputError(
        f"{problem}. Train a model on a treebank from universaldependencies.org, and use that:\n"
        f"  trivium train tag TREEBANK-train.conllu --column {wanted} --out {wanted}-model\n"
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
            out.write(
                "".join(f"{word.form or word.text}\t{word.tag}\n" for word in sentence.words) + "\n"
            )
        else:
            out.show(show_sentence(sentence))
