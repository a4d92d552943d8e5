"""A model of opus-mt's shape with random weights. Every engine is led along the references.

The model always prefers to end, so it stops as soon as it is let go. All of its work is still done.
"""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from benchmarks.workloads import WORKLOADS, Translating
from trivium.files.cache import cache_path

_N_PIECES, _END = 59_514, 0
_SHAPE = {
    "d_model": 512, "encoder_layers": 6, "decoder_layers": 6, "max_position_embeddings": 512,
    "encoder_ffn_dim": 2048, "decoder_ffn_dim": 2048, "activation_function": "swish",
    "encoder_attention_heads": 8, "decoder_attention_heads": 8, "scale_embedding": True,
}  # fmt: skip


@dataclass(frozen=True)
class MarianShape(Translating):
    lines: tuple[tuple[str, str], ...] = ()
    references: dict[bytes, list[int]] | None = None

    @classmethod
    def made(cls, data: Path) -> Self:
        folder, news = cache_path("benchmarks", "marian", _SHAPE), WORKLOADS["greedy"]
        if not (folder / "model.safetensors").exists():
            _write_model(folder, news.predictor("fp32").checkpoint.folder / "spiece.model")
        plain = Translating(str(folder), news.file, news.size, beam=1)
        translator, lines, references = plain.predictor("fp32"), [], {}
        for source, target in plain.examples(data):
            (line, sentences), _ = translator.lines.prepare([source])
            if len(line.parts) == 1 == len(sentences) and not line.parts[0].literals:
                lines.append((source, target))
                references[sentences[0].ids.tobytes()] = translator.route.vocabulary.encode(target)
        return cls(plain.model, plain.file, 600, 1, tuple(lines), references)

    def examples(self, data: Path) -> list[tuple[Any, Any]]:
        return list(self.lines)

    def search(self) -> dict[str, Any]:
        return {"references": self.references}

    def predictor(self, precision: Any = "auto") -> Any:
        # Random weights give nearly level logits, which the check of precisions would refuse.
        translator = super().predictor("int8" if precision == "auto" else precision)
        network, references = translator.engine.network, self.references or {}
        start = network.start

        def led_start(ops: Any, batch: Any, max_steps: int) -> _Led:
            sources = np.split(batch.ids, batch.packing.starts[1:])
            return _Led(start(ops, batch, max_steps), [references[s.tobytes()] for s in sources])

        network.start = led_start
        return translator


class _Led:
    def __init__(self, decoding: Any, references: list[list[int]]) -> None:
        self._decoding = decoding
        self._ahead = np.full((len(references), 1 + max(map(len, references))), _END)
        for row, ids in zip(self._ahead, references, strict=True):
            row[: len(ids)] = ids

    def step(self, tokens: np.ndarray, k: int) -> Any:
        log_probs, ids = self._decoding.step(tokens, k)
        ids[:, 0], self._ahead = self._ahead[:, 0], self._ahead[:, 1:]
        return log_probs, ids

    def select(self, rows: np.ndarray) -> None:
        self._decoding.select(rows)
        self._ahead = self._ahead[rows]


def _write_model(folder: Path, pieces_file: Path) -> None:
    """With T5's pieces, and unused ones to make up the size."""
    import sentencepiece
    import torch
    import transformers

    folder.mkdir(parents=True, exist_ok=True)
    for side in ("source", "target"):
        shutil.copyfile(pieces_file, folder / f"{side}.spm")
    model = sentencepiece.SentencePieceProcessor(model_file=str(pieces_file))
    pieces = [model.id_to_piece(i) for i in range(1, len(model))]
    pieces += [*(f"unused{i}" for i in range(len(pieces), _N_PIECES - 1)), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({piece: i for i, piece in enumerate(pieces)}))
    (folder / "tokenizer_config.json").write_text('{"source_lang": "en", "target_lang": "fr"}')

    torch.manual_seed(0)
    ids = {"eos_token_id": _END, "pad_token_id": _N_PIECES - 1}
    config = transformers.MarianConfig(
        vocab_size=_N_PIECES, decoder_start_token_id=_N_PIECES - 1, **ids, **_SHAPE
    )
    network = transformers.MarianMTModel(config)
    network.final_logits_bias[0, _END] = 20
    network.save_pretrained(folder)
