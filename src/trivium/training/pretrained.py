"""A published or saved encoder as a network that can learn a job, and be saved again."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from trivium.checkpoints import Checkpoint, saving, weights
from trivium.checkpoints._foreign_names import encoder_settings
from trivium.checkpoints.tokenizer_files import load_tokenizer
from trivium.errors import InputError, ModelError
from trivium.networks.embeddings import Embedding
from trivium.networks.encoder import Encoder
from trivium.ops.pytorch import take_rows
from trivium.runtime.foreign import load_foreign
from trivium.text.packing import Indices, Tokens
from trivium.training.machine import Machine
from trivium.training.recipe import EncoderRecipe

TEMPERATURE = 2.0
_EPOCHS_WORTH_DEPTH = 3
"""Under a time budget, top layers are given up until this many passes fit."""
_USEFUL_SHARE = 0.5
"""Of the time of a step, what goes to matrix products at the machine's full rate."""


def distilled(loss: Tensor, logits: Tensor, chances: Tensor, share: float) -> Tensor:
    """Hinton et al. 2015, section 2. The softmax is over the second axis."""
    log_chances = (logits / TEMPERATURE).log_softmax(1).clamp(min=-1e4)  # padding is at -inf
    divergence = F.kl_div(log_chances, chances.to(logits.device), reduction="sum")
    return (1 - share) * loss + share * TEMPERATURE**2 * divergence


class PretrainedEncoder:
    def __init__(self, recipe: EncoderRecipe, labels: Sequence[str] | None = None) -> None:
        """`labels` are a tagger's; an answerer has none."""
        self.recipe, self._labels = recipe, labels
        self.checkpoint = checkpoint = Checkpoint.open(recipe.model)
        if checkpoint.config.get("is_encoder_decoder"):
            raise ModelError(f"{checkpoint.name} is a translator; `{recipe.task}` needs an encoder")
        self.tokenizer = load_tokenizer(checkpoint)
        self.layout = weights.layout_of(checkpoint, recipe.task)
        known = checkpoint.label_names if labels else ["start", "end"]
        self._old_rows = {
            name: i for i, name in enumerate(known) if recipe.task in checkpoint.tasks
        }
        self._outputs = list(labels or known)
        self.is_trained = bool(self._old_rows.keys() & set(self._outputs) - {"O"})
        self.settings = dict(checkpoint.config)
        self.network = self._load()

    def settle(self, ids: Iterable[Indices], n_tokens: int, machine: Machine) -> EncoderRecipe:
        """Choose what the recipe leaves open, given the pieces and the size of the training set."""
        recipe, network = self.recipe, self.network
        if isinstance(network, Encoder):
            n_layers = recipe.layers or self._affordable_layers(network, n_tokens, machine)
            if n_layers > len(network.stack.layers):
                raise InputError(f"{recipe.model} has only {len(network.stack.layers)} layers")
            self.is_trained &= n_layers == len(network.stack.layers)
            del network.stack.layers[n_layers:]
            width = network.config.stack.hidden_width
            network.pieces.requires_grad_(False)
            if recipe.train_embeddings:
                seen = np.unique(np.concatenate(list(ids)))
                network.add_module("pieces", _SeenRows(network.pieces, seen))
            self.settings = encoder_settings(self.settings, recipe.task, self._labels, n_layers)
            recipe = recipe.changed({"layers": n_layers})
        else:
            if recipe.layers:
                raise InputError(f"`layers` cannot cut a {self.settings['model_type']} model")
            n_layers, width = network.config.num_hidden_layers, network.config.hidden_size
            network.model.get_input_embeddings().requires_grad_(recipe.train_embeddings)
            network.set_dropout(recipe.dropout, recipe.attention_dropout)
        # 5e-5 suits 12 layers of 768; smaller networks take more and trained ones less.
        rate = min(5e-5 * 12 * 768 / (n_layers * width), 1e-3) * (0.4 if self.is_trained else 1)
        self.recipe = recipe.changed({"rate": recipe.rate or float(f"{rate:.2g}")})
        return self.recipe

    def teacher(self, kind: Callable[..., Any], machine: Machine) -> Any:
        """The whole starting model, as its job's predictor."""
        device = machine.device.partition(":")[0]
        return kind(self.recipe.model, device=device, threads=machine.n_threads)

    def teacher_chances(
        self, kind: Callable[..., Any], machine: Machine, sequences: Iterable[Tokens], *, axis: int
    ) -> list[Tensor]:
        """The whole starting model's probabilities, if the recipe distils it."""
        if not self.recipe.distillation:
            return []
        if list(self._old_rows) != self._outputs:
            raise InputError(f"`distillation` needs a model that was trained to {self.recipe.task}")
        logits = self.teacher(kind, machine).engine.logits((None, [tokens]) for tokens in sequences)
        return [torch.from_numpy(own / TEMPERATURE).softmax(axis) for _, [own] in logits]

    def rate_factor(self, parameter: str) -> float:
        is_head = parameter.split(".")[-2] in ("head", "classifier", "qa_outputs")
        is_new = not self._old_rows.keys() >= set(self._outputs)
        return self.recipe.head_rate_factor if is_head and is_new else 1.0

    def save(self, folder: Path) -> None:
        if self.layout is None:
            self.network.save(folder)
        else:
            state = dict(self.network.named_parameters())
            if isinstance(self.network.pieces, _SeenRows):
                state["pieces.weight"] = self.network.pieces.merged()
                del state["pieces.seen"]
            saving.write_weights(folder, state, self.layout)
            saving.write_json(folder / "config.json", self.settings)
        saving.copy_tokenizer(self.checkpoint, folder)
        (folder / "tokenizer.json").write_text(self.tokenizer.backend.to_str(), encoding="utf-8")
        stated = self.checkpoint.read_json("tokenizer_config.json")
        if self._labels and '"ByteLevel"' in str(
            self.tokenizer.backend.pre_tokenizer.__getstate__()
        ):
            stated["add_prefix_space"] = True  # every word was read as if in mid-sentence
        saving.write_json(folder / "tokenizer_config.json", stated)

    def _load(self) -> Any:
        task, has_head = self.recipe.task, bool(self._old_rows)
        if self.layout is None:
            network: Any = load_foreign(self.checkpoint, task, needs_head=has_head)
            if self._labels:
                network.relabel(self._labels, self._new_head(network.model.classifier))
            return network
        network = weights.empty_network(self.layout)
        weights.fill(network, self.checkpoint, self.layout, skip=() if has_head else ("head",))
        network.head = self._new_head(network.head)
        return network

    @torch.no_grad()
    def _new_head(self, old: nn.Linear) -> nn.Linear:
        """Outputs that the old head has keep their weights."""
        head = nn.Linear(old.in_features, len(self._outputs))
        head.weight.normal_(std=0.02)
        head.bias.zero_()
        for row, name in enumerate(self._outputs):
            if name in self._old_rows:
                head.weight[row] = old.weight[self._old_rows[name]]
                head.bias[row] = old.bias[self._old_rows[name]]
        return head

    def _affordable_layers(self, network: Encoder, n_tokens: int, machine: Machine) -> int:
        n_layers = len(network.stack.layers)
        if not self.recipe.minutes or self.is_trained:
            return n_layers
        available = 60 * self.recipe.minutes * _USEFUL_SHARE * machine.operations_per_second()
        size = sum(weight.numel() for weight in network.stack.layers[0].parameters())
        affordable = int(available / (_EPOCHS_WORTH_DEPTH * n_tokens * 6 * size))
        return max(min(affordable, n_layers), (n_layers + 1) // 2)


class _SeenRows(nn.Module):
    """An embedding table of which only the rows that occur in training are parameters.

    The others would get no gradient, so the result is that of a dense update without its cost.
    """

    def __init__(self, table: Embedding, ids: Indices) -> None:
        super().__init__()
        self.weight = table.weight
        self.seen = nn.Parameter(take_rows(table.weight.detach(), ids))
        self._ids = ids

    def forward(self, ids: Indices) -> Tensor:
        places = np.searchsorted(self._ids, ids).clip(max=len(self._ids) - 1)
        is_seen = torch.from_numpy(self._ids[places] == ids).to(self.seen.device)
        return torch.where(
            is_seen[:, None], take_rows(self.seen, places), take_rows(self.weight, ids)
        )

    def merged(self) -> Tensor:
        ids = torch.from_numpy(self._ids).to(self.seen.device)
        return self.weight.index_copy(0, ids, self.seen.detach())
