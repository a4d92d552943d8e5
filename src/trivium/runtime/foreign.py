"""Any other architecture, run by `transformers` behind the interface of Trivium's networks."""

import inspect
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from trivium.checkpoints import Checkpoint, Task
from trivium.checkpoints._foreign_names import label_settings
from trivium.checkpoints.tokenizer_files import loading_with_transformers, quiet_transformers
from trivium.errors import ModelError
from trivium.ops import TorchOps
from trivium.ops.int8_training import Int8Linears
from trivium.ops.interface import Candidates
from trivium.ops.pytorch import take_rows, unpadded
from trivium.text.packing import Batch, Indices

_AUTO_CLASSES = {
    "answer": "AutoModelForQuestionAnswering",
    "tag": "AutoModelForTokenClassification",
    "translate": "AutoModelForSeq2SeqLM",
}


def load_foreign(checkpoint: Checkpoint, task: Task, *, needs_head: bool = True) -> Any:
    with loading_with_transformers(checkpoint) as transformers:
        model, report = getattr(transformers, _AUTO_CLASSES[task]).from_pretrained(
            checkpoint.folder,
            dtype=torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
        )
    needed = "" if needs_head else model.base_model_prefix + "."
    if missing := sorted(name for name in report["missing_keys"] if name.startswith(needed)):
        raise ModelError(f"{checkpoint.name} has no trained weights for {missing[0]}")
    return (ForeignDecoder if task == "translate" else ForeignEncoder)(model)


class _Foreign(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.config = model, model.config
        n_positions = getattr(model.config, "max_position_embeddings", 0)
        # Some architectures spend their first two positions on padding.
        self.max_tokens = min(n_positions - 2, 512) if n_positions > 2 else 512

    def set_dropout(self, hidden: float, attention: float) -> None:
        """Architectures keep their rates in modules, or in attributes that say "dropout"."""
        for name, module in self.model.named_modules():
            for key, value in vars(module).items():
                if isinstance(value, float) and ("dropout" in key or key == "p"):
                    in_attention = "attention" in key or name.endswith("self.dropout")
                    setattr(module, key, attention if in_attention else hidden)

    def save(self, folder: Path) -> None:
        with quiet_transformers():
            self.model.save_pretrained(folder)

    def _precision(self, ops: TorchOps) -> AbstractContextManager[object]:
        if ops.int8:
            return Int8Linears()
        return torch.autocast(self.model.device.type, ops.dtype, enabled=ops.dtype != torch.float32)

    def padded(self, batch: Batch) -> dict[str, Tensor]:
        rows, mask = batch.packing.rows, batch.packing.mask
        padding_id = getattr(self.model.config, "pad_token_id", None) or 0
        inputs = {"input_ids": np.where(mask, batch.ids[rows], padding_id), "attention_mask": mask}
        takes_segments = "token_type_ids" in inspect.signature(self.model.forward).parameters
        if takes_segments and getattr(self.model.config, "type_vocab_size", 2) > 1:
            inputs["token_type_ids"] = batch.segments[rows]
        return {
            name: torch.from_numpy(x).to(self.model.device).long() for name, x in inputs.items()
        }


class ForeignEncoder(_Foreign):
    def relabel(self, labels: Sequence[str], head: nn.Linear) -> None:
        self.model.classifier, self.model.num_labels = head, len(labels)
        self.config.update(label_settings(labels))

    def forward(self, ops: TorchOps, batch: Batch) -> Tensor:
        with self._precision(ops):
            output = self.model(**self.padded(batch))
        if "logits" in output:
            logits = output.logits
        else:
            logits = torch.stack([output.start_logits, output.end_logits], dim=-1)
        return take_rows(unpadded(logits, batch.packing), batch.read).float()


class ForeignDecoder(_Foreign):
    def start(self, ops: TorchOps, batch: Batch, max_steps: int) -> "_ForeignDecoding":
        inputs = self.padded(batch)
        with self._precision(ops):
            encoded = self.model.get_encoder()(**inputs).last_hidden_state
        return _ForeignDecoding(self, ops, encoded, inputs["attention_mask"])

    def read_target(self, ops: TorchOps, source: Batch, target: Batch) -> tuple[Tensor, None]:
        """The logits themselves, and so no head."""
        written = self.padded(target)["input_ids"]
        with self._precision(ops):
            output = self.model(**self.padded(source), decoder_input_ids=written, use_cache=False)
        return take_rows(unpadded(output.logits, target.packing), target.read), None


class _ForeignDecoding:
    def __init__(
        self, network: ForeignDecoder, ops: TorchOps, encoded: Tensor, mask: Tensor
    ) -> None:
        self._network, self._ops = network, ops
        self._encoded, self._mask = encoded, mask
        self._cache: Any = None
        is_renamed = "cache" in inspect.signature(network.model.forward).parameters
        self._cache_name = "cache" if is_renamed else "past_key_values"

    def step(self, tokens: Indices, k: int) -> Candidates:
        with self._network._precision(self._ops):
            output = self._network.model(
                encoder_outputs=(self._encoded,),
                attention_mask=self._mask,
                decoder_input_ids=torch.from_numpy(tokens[:, None]).to(self._mask.device),
                use_cache=True,
                **{self._cache_name: self._cache},
            )
        self._cache = output["cache" if "cache" in output else "past_key_values"]
        return self._ops.best_tokens(output.logits[:, -1], k)

    def select(self, rows: Indices) -> None:
        self._encoded, self._mask = take_rows(self._encoded, rows), take_rows(self._mask, rows)
        if self._cache is not None:
            self._cache.reorder_cache(torch.from_numpy(rows).to(self._mask.device))
