"""Distilling a model into one with fewer layers."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import trivium
from trivium.answer.teaching import question_rows
from trivium.api.train import Run, train
from trivium.checkpoints import Checkpoint, ModelName, weights
from trivium.errors import ModelError
from trivium.files.lines import FileName
from trivium.files.memory import Data, open_data
from trivium.networks.encoder import EncoderConfig
from trivium.networks.encoder_decoder import EncoderDecoderConfig
from trivium.settings import Device
from trivium.tag.teaching import sentence_rows
from trivium.text.words import plain
from trivium.training.folder import RunFolder
from trivium.training.holdout import hold_out
from trivium.translate.routes import own_languages
from trivium.translate.teaching import pair_rows, relabelled

log = logging.getLogger("trivium")

_JOBS: dict[str, tuple[str, Any, str]] = {
    "answer": ("Answerer", question_rows, "context"),
    "tag": ("Tagger", sentence_rows, "words"),
    "translate": ("Translator", pair_rows, "source"),
}


@dataclass(frozen=True)
class Measures:
    score: float
    per_second: float
    """Dev examples, from text to score, with default settings."""
    megabytes: float


@dataclass(frozen=True)
class Shrunk:
    run: Run
    metric: str
    is_labelled: bool
    """If not, scores are against the original's own results."""
    before: Measures
    after: Measures

    def __fspath__(self) -> str:
        return str(self.run.folder)


def shrink(
    model: ModelName,
    data: Data,
    *,
    out: FileName,
    dev: Data | None = None,
    layers: int | None = None,
    source: str | None = None,
    target: str | None = None,
    encoding: str = "utf-8",
    columns: Mapping[str, str] | None = None,
    device: Device = "auto",
    threads: int | None = None,
    **options: Any,
) -> Shrunk:
    """`data` may be labelled or not. `layers` are those kept; of a translator, in its decoder.

    `options` are those of `train`.
    """
    started, checkpoint = time.monotonic(), Checkpoint.open(model)
    RunFolder(Path(out).expanduser()).inspect(
        **{k: options.get(k, False) for k in ("resume", "overwrite")}
    )
    task: Any = min(checkpoint.tasks, default="tag")
    checkpoint.require(task)
    shape = _smaller_shape(checkpoint, task, layers)
    kind, read, text_key = _JOBS[task]
    settings: Any = {"device": device, "threads": threads}
    languages: Any = {"source": source, "target": target} if task == "translate" else {}
    teacher = getattr(trivium, kind)(model, **settings, **languages)

    log.info("Reading the data with %s", checkpoint.name)
    rows, is_labelled = read(open_data(data, encoding, columns), teacher)
    if dev is None:
        rows, held = hold_out(rows, (plain(str(row[text_key])) for row in rows))
    else:
        held, is_labelled = read(open_data(dev, encoding, columns), teacher)
    if task == "translate":
        rows, languages = (
            relabelled(rows, teacher),
            dict(zip(languages, own_languages(checkpoint, source, target), strict=True)),
        )
    run = train(
        task,
        rows,
        dev=held,
        out=out,
        model=model,
        started=started,
        **settings,
        **languages,
        **shape | options,
    )

    metric = next(name for name in ("bleu", "f1", "accuracy") if run.scores.get(name) is not None)
    student = getattr(trivium, kind)(run, **settings, **languages)
    before, after = (_measured(one, held, metric) for one in (teacher, student))
    return Shrunk(run, metric, is_labelled, before, after)


def _smaller_shape(checkpoint: Checkpoint, task: Any, layers: int | None) -> dict[str, Any]:
    config = getattr(weights.layout_of(checkpoint, task), "config", None)
    if isinstance(config, EncoderConfig):
        share = 3 if task == "tag" else 2  # tags need little of the upper layers
        return {"layers": layers or -(-config.stack.n_layers // share), "distillation": 0.8}
    if isinstance(config, EncoderDecoderConfig):
        return {"decoder_layers": layers or -(-config.decoder.n_layers // 3), "rate": 5e-4}
    raise ModelError(f"a {checkpoint.config['model_type']} model cannot be shrunk")


def _measured(predictor: Any, rows: list[Any], metric: str) -> Measures:
    predictor.warm_up()
    started = time.perf_counter()
    score = getattr(trivium.evaluate(predictor.task, rows, model=predictor), metric)
    seconds = time.perf_counter() - started
    size = sum(file.stat().st_size for file in predictor.checkpoint.weight_files)
    return Measures(score, len(rows) / seconds, size / 1e6)
