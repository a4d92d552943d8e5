"""One update of the weights, and the state that must survive between updates."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from trivium.errors import TrainingError
from trivium.ops import Linear
from trivium.ops.dropout import Dropout
from trivium.text.packing import Indices
from trivium.training.machine import Machine
from trivium.training.muon import Muon
from trivium.training.objective import Objective


class Learner:
    def __init__(self, objective: Objective, machine: Machine) -> None:
        self.objective, self.machine = objective.to(machine.device), machine
        recipe = objective.recipe
        self._ops = replace(
            machine.ops,
            dropout=Dropout(recipe.dropout),
            attention_dropout=Dropout(recipe.attention_dropout),
        )
        self._weights = objective.trainable()
        self._optimisers = _optimisers(objective, machine.dtype)
        self._average: dict[str, Tensor] = {}
        self._shared = DistributedDataParallel(objective) if machine.processes.count > 1 else None

    def update(self, batches: list[Indices], *, step: int, epoch: float, rate: float) -> float:
        """Learn from the batches, and return their mean loss."""
        recipe, processes = self.objective.recipe, self.machine.processes
        # Seeding every step leaves no random state for a checkpoint to hold.
        seed = np.random.SeedSequence([recipe.seed, step, processes.rank]).generate_state(1)
        torch.manual_seed(int(seed[0]))
        self.objective.train()
        n_targets = sum(int(self.objective.n_targets[batch].sum()) for batch in batches)
        own = sum(self._backward(b, epoch, n_targets, is_last=b is batches[-1]) for b in batches)
        loss = processes.total(own)

        weights = list(self._weights.values())
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        norm = nn.utils.get_total_norm(gradients, foreach=True)
        if not math.isfinite(loss + float(norm)):
            raise TrainingError(f"the loss is not finite at step {step + 1}; try a lower `rate`")
        if 0 < recipe.clip < norm:
            nn.utils.clip_grads_with_norm_(weights, recipe.clip, norm, foreach=True)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * group["rate_factor"]
            optimiser.step()
            optimiser.zero_grad()
        return loss

    def _backward(self, batch: Indices, epoch: float, n_targets: int, *, is_last: bool) -> float:
        processes = self.machine.processes
        own = batch[processes.rank :: processes.count]
        # A process with no share of the batch must still take part in the exchange.
        share, own = (1 / n_targets, own) if len(own) else (0, batch[:1])
        with self._shared.no_sync() if self._shared and not is_last else nullcontext():
            loss = (self._shared or self.objective)(self._ops, own, epoch) * share
            (loss * processes.count).backward()  # the exchange takes a mean
        return loss.item()

    @torch.no_grad()
    def add_to_average(self, n_before: int) -> None:
        for name, weight in self._weights.items():
            if n_before:
                self._average[name].lerp_(weight, 1 / (n_before + 1))
            else:
                self._average[name] = weight.detach().clone()

    @contextmanager
    def finished_weights(self) -> Iterator[None]:
        """The network as it would be saved: averaged if it has begun to be, with no dropout."""
        self.objective.eval()
        self._swap_average()
        try:
            yield
        finally:
            self._swap_average()

    def _swap_average(self) -> None:
        for name, other in self._average.items():
            self._average[name], self._weights[name].data = self._weights[name].data, other

    def tensors(self) -> dict[str, Tensor]:
        found = {f"weight/{name}": weight.detach() for name, weight in self._weights.items()}
        found |= {f"average/{name}": tensor for name, tensor in self._average.items()}
        for name, state in self._optimiser_states().items():
            found |= {f"{part}/{name}": tensor for part, tensor in state.items()}
        return found

    @torch.no_grad()
    def restore(self, tensors: dict[str, Tensor]) -> None:
        states = self._optimiser_states()
        for key, tensor in tensors.items():
            part, name = key.split("/")
            if part == "weight":
                self._weights[name].copy_(tensor)
            elif part == "average":
                self._average[name] = tensor.to(self.machine.device, copy=True)
            else:
                on_host = part == "step" and self.objective.recipe.optimiser == "radam"
                states[name][part] = tensor.to("cpu" if on_host else self.machine.device, copy=True)

    def _optimiser_states(self) -> dict[str, dict[str, Tensor]]:
        return {
            name: optimiser.state[weight]
            for optimiser in self._optimisers
            for group in optimiser.param_groups
            for name, weight in zip(group["param_names"], group["params"], strict=True)
        }


def _optimisers(objective: Objective, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    recipe, network = objective.recipe, objective.network
    matrices = {m.weight for m in network.modules() if isinstance(m, Linear | nn.Linear)}
    hidden = {m.weight for n, m in network.named_modules() if isinstance(m, Linear) and n != "head"}
    kinds = defaultdict(list)
    for name, weight in objective.trainable().items():
        by_muon = recipe.optimiser == "muon" and weight in hidden
        kinds[by_muon, weight in matrices, objective.rate_factor(name)].append((name, weight))
    groups: dict[bool, list[dict[str, Any]]] = defaultdict(list)
    for (by_muon, decays, factor), named in kinds.items():
        decay = recipe.weight_decay if decays else 0.0
        groups[by_muon].append({"params": named, "weight_decay": decay, "rate_factor": factor})

    betas = 0.9, recipe.beta2
    if recipe.optimiser == "radam":
        return [torch.optim.RAdam(groups[False], betas=betas, decoupled_weight_decay=True)]
    adam = torch.optim.AdamW(groups[False], betas=betas, fused=True)
    return [adam, Muon(groups[True], dtype)] if groups[True] else [adam]
