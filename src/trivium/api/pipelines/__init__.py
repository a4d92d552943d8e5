"""The calls and the dicts of the `transformers` 4 pipelines, on Trivium's predictors."""

import os
import re
from typing import Any

from trivium.answer.predictor import Answerer
from trivium.api.pipelines.answering import AnswerPipeline
from trivium.api.pipelines.calls import Pipeline
from trivium.api.pipelines.tagging import TagPipeline
from trivium.api.pipelines.translating import TranslatePipeline
from trivium.errors import InputError
from trivium.settings import Precision
from trivium.tag.predictor import Tagger
from trivium.translate.predictor import Translator

_TRANSLATION = re.compile(r"translation(?:_([A-Za-z]+)_to_([A-Za-z]+))?")
_DEVICES = {"None": "auto", "auto": "auto", "-1": "cpu", "cpu": "cpu"} | dict.fromkeys(
    ("0", "cuda", "cuda:0"), "cuda"
)
_DTYPES = {"None": "auto", "auto": "auto", "float32": "fp32", "bfloat16": "bf16", "float16": "fp16"}


def pipeline(
    task: str,
    model: Any = None,
    *,
    tokenizer: Any = None,
    revision: str | None = None,
    framework: str | None = None,
    device: Any = None,
    dtype: Any = None,
    torch_dtype: Any = None,
    precision: Precision | None = None,
    threads: int | None = None,
    **defaults: Any,
) -> Pipeline:
    """`model` is a folder, a Hugging Face id or a predictor. `defaults` serve every call."""
    if not isinstance(model, str | os.PathLike | Answerer | Tagger | Translator | None):
        raise InputError(
            "give the model by its id or folder, not as a loaded `transformers` object"
        )
    if tokenizer not in (None, model) or framework not in (None, "pt"):
        raise InputError("`tokenizer` can only be the model's own, and `framework` only 'pt'")
    wanted = str(dtype or torch_dtype).removeprefix("torch.")
    if str(device) not in _DEVICES or wanted not in _DTYPES:
        raise InputError(f"cannot run on the device {device} with the dtype {wanted}")
    settings: Any = {"device": _DEVICES[str(device)], "precision": precision or _DTYPES[wanted]}

    def loaded(kind: Any, **own: Any) -> Any:
        name = f"{model}@{revision}" if model and revision else model
        return model if isinstance(model, kind) else kind(name, threads=threads, **settings, **own)

    if task == "question-answering":
        return AnswerPipeline(loaded(Answerer, no_answer="off"), defaults)
    if task in ("token-classification", "ner"):
        return TagPipeline(loaded(Tagger), defaults)
    if pair := _TRANSLATION.fullmatch(task):
        source, target = defaults.get("src_lang", pair[1]), defaults.get("tgt_lang", pair[2])
        languages = {"src_lang": source, "tgt_lang": target}
        return TranslatePipeline(
            loaded(Translator, source=source, target=target), defaults | languages
        )
    raise InputError(
        f"there is no pipeline {task}; there are question-answering, token-classification (or ner) "
        "and translation_xx_to_yy"
    )
