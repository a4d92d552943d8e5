from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import trivium
from trivium.cli.output import writing
from trivium.settings import Engine


def export(
    model: Annotated[str, Argument(help="A folder or a Hugging Face id.")],
    to: Annotated[Engine, Option(help="onnx for encoders, ctranslate2 for translators.")],
    out: Annotated[Path, Option(help="A new folder; for onnx also a file that ends in .onnx.")],
) -> None:
    """Write a model for another engine, run it there, and report how well it agrees.

    Example: trivium export dslim/bert-base-NER --to onnx --out ner-onnx
    """
    result = trivium.export(model, to=to, out=out)
    error = result.largest_logit_error
    with writing(None) as report:
        report.write(f"{result.path}: {result.agreement:.1f}% of {result.count} results agree")
        report.write("\n" if error is None else f"; the largest logit error is {error:.1e}\n")
