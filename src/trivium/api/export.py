"""Writing a model for another engine, and checking it there."""

import shutil
import tempfile
import warnings
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch

from trivium.checkpoints import Checkpoint, ModelName, saving
from trivium.checkpoints._foreign_names import GRU_TYPE
from trivium.checkpoints.tokenizer_files import load_tokenizer, loading_with_transformers
from trivium.errors import InputError, ModelError
from trivium.files.lines import FileName
from trivium.runtime.foreign import load_foreign
from trivium.runtime.samples import samples
from trivium.settings import Engine, Task, require_choice
from trivium.text.packing import Batch, Tokens
from trivium.text.sentences import split_sentences


@dataclass(frozen=True)
class Export:
    path: Path
    count: int
    """How many results were compared with Trivium's own, both in fp32."""
    agreement: float
    """The percentage of them that are the same."""
    largest_logit_error: float | None = None


def export(model: ModelName, *, to: Engine, out: FileName) -> Export:
    """An encoder as ONNX, or a Transformer translator for CTranslate2. `out` must be new."""
    require_choice("to", to, Engine)
    checkpoint, path = Checkpoint.open(model), Path(out).expanduser()
    if path.is_file() or any(path.glob("*")):
        raise InputError(f"{path} exists; choose another --out")
    task = min(checkpoint.tasks, default=None)
    if (
        task is None
        or (task == "translate") != (to == "ctranslate2")
        or checkpoint.config["model_type"] == GRU_TYPE
    ):
        raise ModelError(
            f"{checkpoint.name} cannot go to {to}: answerers and taggers go to onnx, "
            "and Transformer translators to ctranslate2"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as temporary:
        draft = Path(temporary, "export")
        draft.mkdir()
        results = (
            _onnx(checkpoint, task, draft) if to == "onnx" else _ctranslate2(checkpoint, draft)
        )
        if path.suffix == ".onnx" and len(list(draft.iterdir())) == 1:
            draft /= "model.onnx"
        else:
            saving.copy_tokenizer(checkpoint, draft)
            if to == "onnx":
                shutil.copyfile(checkpoint.folder / "config.json", draft / "config.json")
        draft.replace(path)
    return Export(path, *results)


def _extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs {module}: run `pip install '.[{extra}]'` in Trivium's folder"
        ) from error


class _Logits(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any, mask: Any, segments: Any = None) -> Any:
        extra = {} if segments is None else {"token_type_ids": segments}
        return self.model(input_ids=ids, attention_mask=mask, **extra).to_tuple()


def _onnx(checkpoint: Checkpoint, task: Task, folder: Path) -> tuple[int, float, float]:
    import trivium

    _extra("onnx", "onnx")
    runtime, foreign = _extra("onnxruntime", "onnx"), load_foreign(checkpoint, task)
    tokenizer, room = load_tokenizer(checkpoint), foreign.max_tokens // 2 - 4
    template = tokenizer.pair if task == "answer" else tokenizer.single
    sequences: list[Tokens] = []
    for i, sample in enumerate(samples("check")):
        texts = (sample.question, sample.text) if task == "answer" else (sample.text,)
        sequences.append(
            template.fill(*(np.array(tokenizer.encode(x)[: room - i], np.int64) for x in texts))[0]
        )

    example, file = foreign.padded(Batch.pack(sequences[-2:])), folder / "model.onnx"
    outputs = ["logits"] if task == "tag" else ["start_logits", "end_logits"]
    axes = {name: {0: "batch", 1: "tokens"} for name in (*example, *outputs)}
    with loading_with_transformers(checkpoint), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Logits(foreign.model).eval(), tuple(example.values()), file, input_names=list(example),
            output_names=outputs, dynamic_axes=axes, dynamo=False,
        )  # fmt: skip

    batch = Batch.pack(sequences)
    session = runtime.InferenceSession(file, providers=["CPUExecutionProvider"])
    results = session.run(None, {name: x.numpy() for name, x in foreign.padded(batch).items()})
    found = (results[0] if task == "tag" else np.stack(results, -1))[batch.packing.mask]
    kind = trivium.Tagger if task == "tag" else trivium.Answerer
    [(_, own)] = kind(checkpoint.folder, precision="fp32", device="cpu").engine.logits(
        [(None, sequences)]
    )
    axis = 1 if task == "tag" else 0  # a label for each piece, or a start and an end for each text
    pairs = zip(np.split(found, batch.packing.starts[1:]), own, strict=True)
    same = np.concatenate([a.argmax(axis) == b.argmax(axis) for a, b in pairs])
    return len(same), 100 * float(same.mean()), float(np.abs(found - np.concatenate(own)).max())


def _ctranslate2(checkpoint: Checkpoint, folder: Path) -> tuple[int, float]:
    from trivium.translate.decoding import decode
    from trivium.translate.predictor import Translator

    ctranslate2 = _extra("ctranslate2", "ctranslate2")
    with loading_with_transformers(checkpoint), warnings.catch_warnings(action="ignore"):
        ctranslate2.converters.TransformersConverter(str(checkpoint.folder)).convert(
            str(folder), force=True
        )

    own = Translator.of_any_pair(checkpoint.folder, beam=1, precision="fp32", device="cpu")[0]
    route, room = own.route, own.engine.network.max_tokens // 4
    texts = [s.text[a:b] for s in samples("check") for a, b in split_sentences(s.text)]
    sources = [route.tokens(route.vocabulary.encode(text)[:room]) for text in texts]
    [(_, expected)] = decode(own.engine, own.search, [(None, sources)])
    pieces, written = (route.vocabulary.pieces(target=side) for side in (False, True))
    forced = [written[i] for i in own.search.start_ids[1:]]
    banned = [
        [written[i] for i in run] for run in own.search.banned if run != own.search.start_ids[:1]
    ]
    engine, n_same = ctranslate2.Translator(str(folder), compute_type="float32"), 0
    for source, wanted in zip(sources, expected, strict=True):
        [result] = engine.translate_batch(
            [[pieces[i] for i in source.ids.tolist()]], target_prefix=[forced] if forced else None,
            beam_size=1, suppress_sequences=banned, min_decoding_length=0,
            max_decoding_length=len(forced) + len(wanted.ids) + wanted.ended,
        )  # fmt: skip
        n_same += result.hypotheses[0][len(forced) :] == [written[i] for i in wanted.ids]
    return len(sources), 100 * n_same / len(sources)
