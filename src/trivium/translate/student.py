"""The translator that is being trained: a new one, or one that goes on from a checkpoint."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trivium.checkpoints import Checkpoint, saving, weights
from trivium.checkpoints._foreign_names import describe, with_fewer_decoder_layers
from trivium.errors import InputError
from trivium.networks.encoder_decoder import EncoderDecoderConfig
from trivium.networks.gru import GruTranslator
from trivium.runtime.foreign import load_foreign
from trivium.training.machine import Machine
from trivium.translate.corpus import Corpus
from trivium.translate.recipe import TranslateRecipe
from trivium.translate.routes import find_route
from trivium.translate.scratch import blank
from trivium.translate.scratch.sizing import n_epochs, sized
from trivium.translate.vocabularies import load_vocabulary

_VOCABULARY_SAMPLE = 500_000
_NEVER = -100.0
"""The output bias of a piece that no target holds. Such pieces are left out of the softmax."""


class Student:
    network: Any
    outputs: Tensor | slice
    """The rows of the output layer that are trained."""

    def __init__(self, recipe: TranslateRecipe, corpus: Corpus, machine: Machine) -> None:
        self.notes: list[str] = []
        self.recipe = recipe.changed(
            dict(zip(("source", "target"), (x or "" for x in corpus.languages), strict=True))
        )
        if recipe.model:
            self._load(corpus)
        else:
            self._create(corpus, machine)
        if isinstance(self.network, GruTranslator):
            rates = recipe.encoder_dropout, recipe.decoder_dropout, recipe.output_dropout
            self.network.set_dropout(*rates)
        elif self.layout is None:
            self.network.set_dropout(recipe.dropout, recipe.attention_dropout)

    def save(self, folder: Path) -> None:
        if self.layout is None:
            self.network.save(folder)
        else:
            saving.write_weights(folder, dict(self.network.named_parameters()), self.layout)
            settings = {k: v for k, v in self.settings.items() if k != "torch_dtype"}
            saving.write_json(folder / "config.json", settings | {"dtype": "float32"})
        saving.copy_tokenizer(self.checkpoint, folder)
        if (search := self.checkpoint.folder / "generation_config.json").exists():
            shutil.copyfile(search, folder / search.name)

    def _create(self, corpus: Corpus, machine: Machine) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="trivium-")
        folder = Path(self._folder.name)
        sizes = blank.write_vocabulary(folder, self.recipe, corpus.sample(_VOCABULARY_SAMPLE))
        vocabulary = load_vocabulary(Checkpoint("the new model", folder))
        max_length = min(self.recipe.max_length, blank.N_POSITIONS - 2)
        self.sources, self.targets = corpus.encode(vocabulary, max(sizes), max_length)
        self.recipe = sized(self.recipe, self._n_tokens, machine)
        blank.write_settings(folder, self.recipe, sizes)

        self.checkpoint = Checkpoint("the new model", folder)
        self.settings, self.route = (
            self.checkpoint.config,
            find_route(self.checkpoint, *corpus.languages),
        )
        self.layout = weights.layout_of(self.checkpoint, "translate")
        assert self.layout
        self.network = network = weights.empty_network(self.layout)
        blank.initialise(network)
        source, target, head = self._tables()
        head.weight = target.weight
        if self.recipe.architecture == "transformer":
            source.weight = target.weight
        for table, side in ((source, "source"), (target, "target")):
            if path := getattr(self.recipe, f"{side}_vectors"):
                used = set(getattr(self, side + "s").distinct_ids.tolist())
                pieces = vocabulary.pieces(target=side == "target").items()
                own = {i: piece for i, piece in pieces if i in used}
                self.notes.append(blank.adopt_vectors(table.weight, own, path))
        self.outputs = self._target_pieces()
        head.bias.data.fill_(_NEVER)[self.outputs] = 0
        self._keep_padding_zero()

    def _load(self, corpus: Corpus) -> None:
        recipe = self.recipe
        if recipe.source_vectors or recipe.target_vectors:
            raise InputError("fastText vectors are for a new model; leave them out with --model")
        self.checkpoint = Checkpoint.open(recipe.model)
        self.checkpoint.require("translate")
        self.route = route = find_route(self.checkpoint, *corpus.languages)
        self.settings = self.checkpoint.config
        self.layout = reading = weights.layout_of(self.checkpoint, "translate")
        config = reading and reading.config
        if (
            isinstance(config, EncoderDecoderConfig)
            and 0 < recipe.decoder_layers < config.decoder.n_layers
        ):
            self.settings, reading = with_fewer_decoder_layers(self.settings, recipe.decoder_layers)
            self.layout = describe(self.settings, "translate")
        if reading is None:
            self.network = load_foreign(self.checkpoint, "translate")
        else:
            self.network = weights.empty_network(reading)
            weights.fill(self.network, self.checkpoint, reading)
        room = self.network.max_tokens - len(route.before) - len(route.search.start_ids) - 1
        n_pieces = 1 + max(max(route.vocabulary.pieces(target=side)) for side in (False, True))
        self.sources, self.targets = corpus.encode(
            route.vocabulary, n_pieces, min(recipe.max_length, room)
        )
        epochs = n_epochs(recipe, self._n_tokens)
        lowercase = self.checkpoint.own.get("lowercase", False)
        self.recipe = recipe.changed({"epochs": epochs, "lowercase": lowercase})
        self.outputs = slice(None)
        if self.layout is None:
            return
        source, target, head = self._tables()
        for table in (source, head):
            if torch.equal(table.weight, target.weight):
                table.weight = target.weight
        if head.bias is not None:
            bias, seen = head.bias.data, self._target_pieces()
            bias[seen] = bias[seen].where(bias[seen] > _NEVER / 2, -5.0)
            if (is_unused := bias < _NEVER / 2).any():
                self.outputs = (~is_unused).nonzero()[:, 0]
            self._keep_padding_zero()

    @property
    def _n_tokens(self) -> int:
        return len(self.sources.ids) + len(self.targets.ids)

    def _tables(self) -> tuple[Any, Any, Any]:
        return self.network.source.pieces, self.network.target.pieces, self.network.head

    def _target_pieces(self) -> Tensor:
        return torch.from_numpy(np.union1d(self.targets.distinct_ids, self.route.search.end_ids))

    def _keep_padding_zero(self) -> None:
        """CTranslate2 drops Marian's padding row, and starts to decode from zeros in its place."""
        padding = self.checkpoint.config["pad_token_id"]

        def clear(weight: Any) -> None:
            weight.grad[padding] = 0

        self.network.target.pieces.weight.register_post_accumulate_grad_hook(clear)
