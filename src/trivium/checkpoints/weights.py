"""Reading a checkpoint's weights into one of Trivium's networks."""

import pickle
from collections.abc import Container

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from trivium.checkpoints._foreign_names import Layout, describe, without_stale_head
from trivium.checkpoints.checkpoint import Checkpoint, Task
from trivium.errors import ModelError
from trivium.networks.encoder import Encoder, EncoderConfig
from trivium.networks.encoder_decoder import EncoderDecoder
from trivium.networks.gru import GruConfig, GruTranslator


def layout_of(checkpoint: Checkpoint, task: Task) -> Layout | None:
    """None if the architecture is not one of Trivium's own."""
    try:
        return describe(checkpoint.config, task)
    except KeyError as error:
        raise ModelError(f"{checkpoint.name}: config.json has no {error}") from error


def empty_network(layout: Layout) -> nn.Module:
    """The network with the right shapes and no storage."""
    config = layout.config
    with torch.device("meta"):
        if isinstance(config, GruConfig):
            return GruTranslator(config)
        return Encoder(config) if isinstance(config, EncoderConfig) else EncoderDecoder(config)


def fill(
    network: nn.Module, checkpoint: Checkpoint, layout: Layout, *, skip: Container[str] = ()
) -> None:
    """Give every module not named in `skip` its weights. The files are mapped, not read."""
    stored = _read_tensors(checkpoint)
    if not checkpoint.own:
        stored = without_stale_head(stored, checkpoint.config)

    def find(name: str) -> Tensor:
        for spelling in layout.spellings(name):
            if spelling in stored:
                return stored[spelling].float().contiguous()
        raise ModelError(f"{checkpoint.name} has no trained weights for {name}")

    state = {}
    for name, parameter in network.named_parameters():
        if name.rpartition(".")[0] in skip:
            continue
        parts = [find(source) for source in layout.sources(name)]
        tensor = torch.cat(parts) if len(parts) > 1 else parts[0]
        tensor = tensor.flatten() if parameter.ndim == 1 else tensor
        if tensor.shape != parameter.shape:
            raise ModelError(
                f"{checkpoint.name}: {layout.sources(name)[0]} has shape {tuple(tensor.shape)}, "
                f"but config.json implies {tuple(parameter.shape)}"
            )
        state[name] = tensor * layout.scales[name] if name in layout.scales else tensor
    network.load_state_dict(state, strict=False, assign=True)


def _read_tensors(checkpoint: Checkpoint) -> dict[str, Tensor]:
    tensors: dict[str, Tensor] = {}
    for path in checkpoint.weight_files:
        try:
            if path.suffix == ".safetensors":
                tensors |= load_file(path)
            else:
                tensors |= torch.load(path, map_location="cpu", weights_only=True)
        except (SafetensorError, pickle.UnpicklingError, RuntimeError, OSError, EOFError) as error:
            raise ModelError(
                f"{checkpoint.name}: {path.name} is damaged, or holds more than plain weights"
            ) from error
    return tensors
