"""A checkpoint with everything but weights. From there, new and published models train alike."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from trivium.checkpoints._foreign_names import gru_settings, marian_settings
from trivium.checkpoints.saving import write_json
from trivium.errors import InputError
from trivium.networks.embeddings import Embedding
from trivium.ops import Linear, Norm
from trivium.translate.data import Pair
from trivium.translate.recipe import TranslateRecipe
from trivium.translate.scratch.fasttext import read_vectors
from trivium.translate.scratch.sizing import n_subwords
from trivium.translate.scratch.subwords import write_subwords
from trivium.translate.scratch.words import write_words
from trivium.translate.vocabularies import END, PADDING, UNKNOWN

N_POSITIONS = 512
_MAX_WORDS = 30_000
_END_ID, _UNKNOWN_ID = 0, 1


def write_vocabulary(
    folder: Path, recipe: TranslateRecipe, sample: Sequence[Pair]
) -> tuple[int, int]:
    """The numbers of source and of target pieces. A Transformer has one vocabulary for both."""
    texts = [pair.source for pair in sample], [pair.target for pair in sample]
    options: Any = {"joint": recipe.architecture == "transformer", "lowercase": recipe.lowercase}
    settings: dict[str, object] = {"eos_token": END, "unk_token": UNKNOWN, "pad_token": PADDING}
    if recipe.vocabulary == "words":
        size = recipe.pieces or _MAX_WORDS
        sizes = write_words(folder, *texts, size=size, min_count=recipe.min_count, **options)
        settings["tokenizer_class"] = "PreTrainedTokenizerFast"
    else:
        size = recipe.pieces or n_subwords(sum(len(text) for side in texts for text in side))
        sizes = write_subwords(folder, *texts, size=size, **options)
        settings |= {"tokenizer_class": "MarianTokenizer", "separate_vocabs": not options["joint"]}
    settings |= {"source_lang": recipe.source or None, "target_lang": recipe.target or None}
    write_json(folder / "tokenizer_config.json", settings | {"model_max_length": N_POSITIONS})
    write_json(folder / "config.json", {"model_type": "marian"})
    return sizes


def write_settings(folder: Path, recipe: TranslateRecipe, sizes: tuple[int, int]) -> None:
    padding = sizes[1] - 1
    ids = {"eos_token_id": _END_ID, "pad_token_id": padding, "decoder_start_token_id": padding}
    if recipe.architecture == "transformer" and recipe.width % recipe.heads:
        raise InputError(f"`width` is {recipe.width}, which `heads` ({recipe.heads}) must divide")
    describe = marian_settings if recipe.architecture == "transformer" else gru_settings
    write_json(folder / "config.json", describe(recipe.model_dump(), sizes, N_POSITIONS) | ids)
    search = {
        "num_beams": 4,
        "max_length": N_POSITIONS,
        "bad_words_ids": [[padding], [_UNKNOWN_ID]],
    }
    write_json(folder / "generation_config.json", ids | search)


@torch.no_grad()
def initialise(network: nn.Module) -> None:
    """Sublayers start small, so that a post-norm stack begins close to the identity."""
    for name, module in network.to_empty(device="cpu").named_modules():
        if isinstance(module, Embedding):
            module.weight.normal_(std=module.weight.shape[1] ** -0.5)
            module.weight[-1] = 0  # padding, which is also what the decoder reads first
        elif isinstance(module, Linear):
            gain = 0.25 if name.endswith((".out", ".down")) else 0.7
            module.weight.normal_(std=gain * module.weight.shape[1] ** -0.5)
        elif isinstance(module, Norm):
            module.weight.fill_(1)
        elif isinstance(module, nn.GRU | nn.Linear):
            module.reset_parameters()
        if isinstance(module, Linear | Norm) and module.bias is not None:
            module.bias.zero_()


@torch.no_grad()
def adopt_vectors(embeddings: Tensor, pieces: dict[int, str], path: str) -> str:
    """Give each piece its fastText vector, at the embeddings' scale, and say how many had one."""
    words = {
        i: p.removeprefix("▁") for i, p in pieces.items() if not p.startswith("<") and p != "▁"
    }
    vectors, n_listed = read_vectors(path, set(words.values()))
    if not vectors:
        raise InputError(f"{path} has a vector for no word of the vocabulary")
    rows = [i for i, word in words.items() if word in vectors]
    found = torch.from_numpy(np.stack([vectors[words[i]] for i in rows]))
    if not found.isfinite().all():
        raise InputError(f"{path} holds vectors that are not finite")
    if found.shape[1] > embeddings.shape[1]:  # keep the strongest directions
        found = found @ torch.linalg.svd(found.T @ found)[0][:, : embeddings.shape[1]]
    scale = embeddings.std() / found.square().mean().sqrt().clamp(min=1e-9)
    embeddings[rows, : found.shape[1]] = found * scale
    n_words, n_composed = len(set(words.values())), len(vectors) - n_listed
    note = f"{Path(path).name} covers {n_listed:,} of {n_words:,} words ({n_listed / n_words:.1%})"
    return note + f"; {n_composed:,} more were composed from their n-grams" * bool(n_composed)
