from typing import Annotated, Literal

from typer import Option

from trivium.cli import options
from trivium.cli.output import say, wants_jsonl, writing
from trivium.errors import InputError
from trivium.files.lines import BOM, split_ending
from trivium.runtime.processes import joined
from trivium.text.markup import harmless

_STRUCTURED = ".csv .docx .htm .html .json .jsonl .pdf .po .srt .tmx .tsv .xlf .xliff .xlsx .xml"


def translate(
    file: options.File = None,
    text: options.Text = None,
    source: options.Source = None,
    target: options.Target = None,
    beam: options.Beam = None,
    model: options.Model = None,
    output: options.Output = None,
    format: Annotated[
        Literal["auto", "text", "jsonl"], Option(help="jsonl adds each line's warnings.")
    ] = "auto",
    input_format: Annotated[
        Literal["auto", "text"], Option(help="text reads any file as plain lines.")
    ] = "auto",
    encoding: options.Encoding = "utf-8",
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Translate text, one line out for each line in.

    Example: trivium translate letter.txt --from fr --to en
    """
    origin, lines = options.input_lines(file, text, encoding)
    if input_format == "auto" and origin.suffix in _STRUCTURED.split():
        raise InputError(
            f"translating {origin} line by line would break its {origin.suffix} structure; "
            "--input-format text does it anyway"
        )
    split = [split_ending(line.removeprefix(BOM)) for line in lines]

    with writing(output, inputs=[file]) as out, joined() as processes:
        from trivium.translate.predictor import Translator

        translator = Translator(
            model,
            source=source,
            target=target,
            beam=beam,
            device=device,
            precision=precision,
            threads=threads,
        )
        contents = (content for content, _ in split)
        results = out.track(processes.map(translator.translate_many, contents), len(split))
        for number, (result, (_, ending)) in enumerate(zip(results, split, strict=True), 1):
            for warning in result.warnings:
                say(f"warning: line {number}: {warning}", "yellow")
            if wants_jsonl(format, output):
                out.record(result)
            else:
                out.write(harmless(result.text) if out.is_terminal else result.text)
                out.write("\r\n" if ending.endswith("\r\n") else "\n")
