"""Tuned `transformers`: length-grouped batches, SDPA, fused AdamW, and bf16 where it is fast."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from trivium.checkpoints.tokenizer_files import quiet_transformers
from trivium.text.packing import Batch, Tokens

_CLASSES = {"tag": "TokenClassification", "answer": "QuestionAnswering", "translate": "Seq2SeqLM"}


class TunedTransformers:
    """It starts from the objective's weights, saved to `folder`, and learns the same ones."""

    def __init__(self, task: str, objective: Any, dtype: torch.dtype, folder: Path) -> None:
        self._clip, self._dtype, dropout = objective.recipe.clip, dtype, objective.recipe.dropout
        rates = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": 0.0}
        objective.save(folder, {})
        with quiet_transformers():
            self.model = getattr(transformers, f"AutoModelFor{_CLASSES[task]}").from_pretrained(
                folder, attn_implementation="sdpa", **({} if task == "translate" else rates)
            )
        self.model.train().get_input_embeddings().requires_grad_(task == "translate")
        self._weights = {n: w for n, w in self.model.named_parameters() if w.requires_grad}
        groups: dict[float, list[torch.Tensor]] = {}
        for name, weight in self._weights.items():
            groups.setdefault(objective.rate_factor(name), []).append(weight)
        self._optimiser = torch.optim.AdamW(
            [{"params": own, "factor": factor} for factor, own in groups.items()], fused=True
        )

    def update(self, inputs: dict[str, torch.Tensor], rate: float) -> None:
        for group in self._optimiser.param_groups:
            group["lr"] = rate * group["factor"]
        with torch.autocast("cpu", self._dtype, enabled=self._dtype != torch.float32):
            loss = self.model(**inputs).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._weights.values(), self._clip, foreach=True)
        self._optimiser.step()
        self._optimiser.zero_grad()


def padded(task: str, objective: Any, examples: np.ndarray) -> dict[str, torch.Tensor]:
    def filled(sequences: list[Any], filler: int) -> np.ndarray:
        batch = Batch.pack([Tokens(np.array(ids)) for ids in sequences])
        return np.where(batch.packing.mask, batch.ids[batch.packing.rows], filler)

    if task == "translate":
        ids = [[*objective._student.sources[i], 0] for i in examples]
        own = {"labels": filled([[*objective._student.targets[i], 0] for i in examples], -100)}
    elif task == "tag":
        ids = [objective._examples[i][0].ids for i in examples]
        own = {"labels": np.full((len(ids), max(map(len, ids))), -100)}
        for row, (tokens, labels) in enumerate(objective._examples[i] for i in examples):
            own["labels"][row, tokens.read] = labels
    else:
        tokens, targets = zip(
            *(objective._tokens(objective._examples[i]) for i in examples), strict=True
        )
        ids, (starts, ends) = [one.ids for one in tokens], np.array(targets).T
        own = {"start_positions": starts, "end_positions": ends}
    inputs = {"input_ids": filled(ids, 0), "attention_mask": filled(ids, -1) >= 0, **own}
    return {name: torch.from_numpy(x).long() for name, x in inputs.items()}
