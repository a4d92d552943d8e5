"""Training a tagger: a softmax over the labels at each word's first piece."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from trivium.checkpoints import Checkpoint
from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.ops import TorchOps
from trivium.tag.conllu import ConlluFile
from trivium.tag.data import Column, WordFile
from trivium.tag.entities import Scheme, are_entity_tags, chunks, labels_of
from trivium.tag.formats import read_word_file
from trivium.tag.labels import Labels
from trivium.tag.predictor import Tagger
from trivium.tag.recipe import TagRecipe
from trivium.tag.score import require_common_labels, score_tags, tag_set
from trivium.tag.splitting.learning import learn_splitter
from trivium.tag.splitting.splitter import Splitter
from trivium.tag.splitting.treebank import Written, written_sentences
from trivium.tag.words import word_logits, word_windows
from trivium.text.packing import Batch, Indices, Tokens
from trivium.text.words import plain
from trivium.training.holdout import hold_out
from trivium.training.machine import Machine
from trivium.training.objective import Dev, Evaluation, Objective, Scoring, digest
from trivium.training.pretrained import PretrainedEncoder, distilled

_N_SHOWN = 3
_UNLABELLED = -100
"""What `cross_entropy` ignores."""


class _Labelled(NamedTuple):
    words: list[str]
    tags: list[str]
    written: Written | None


class TagObjective(Objective):
    def __init__(self, recipe: TagRecipe, data: TextFile, dev: Dev, machine: Machine) -> None:
        super().__init__()
        file, start = read_word_file(data), Checkpoint.open(recipe.model)
        column = _column(file, recipe.column, start)
        train, self._dev = _split(file, column, dev)
        names, tags = _inventory([sentence.tags for sentence in train], column)
        field = column if isinstance(column, str) else None
        if "tag" in start.tasks and (
            recipe.distillation or (set(names) <= set(start.label_names) and not field)
        ):
            field = start.own.get("column")
            names = start.label_names if recipe.distillation else names
        self._labels = Labels(names, field, is_own=True)
        self.metric = "f1" if self._labels.scheme else "accuracy"
        if self._dev:
            dev_tags = tag_set([sentence.tags for sentence in self._dev])
            require_common_labels(names, dev_tags, f"{data} and the dev set")
            if self._labels.scheme and not are_entity_tags(dev_tags):
                raise InputError(f"{data} has entity tags, and the dev set has other tags too")

        self._encoder = encoder = PretrainedEncoder(recipe, names)
        self.network, self._tokenizer = encoder.network, encoder.tokenizer
        self._examples = list(self._windows([sentence.words for sentence in train], tags))
        self.lengths = np.array([len(tokens.ids) for tokens, _ in self._examples])
        self.n_targets = np.array([(ids != _UNLABELLED).sum() for _, ids in self._examples])
        n_words, n_dev_words = (sum(len(s.words) for s in side) for side in (train, self._dev))
        self.dev_tokens = n_dev_words * int(self.lengths.sum()) // n_words
        used = (tokens.ids for tokens, _ in self._examples)
        settled = encoder.settle(used, int(self.lengths.sum()), machine)
        self.recipe = settled.changed({"column": str(column)})
        self.starts_trained = encoder.is_trained
        self.identity = {
            "training data": digest(train),
            "dev data": digest(self._dev),
            "starting model": start.fingerprint,
        }
        self.notes = [
            f"{len(train):,} sentences of {n_words:,} words, with {len(names)} labels in column "
            f"{column}; {len(self._dev):,} sentences for dev"
        ]
        written = [sentence.written for sentence in train if sentence.written]
        self._splitter = (learn_splitter(written) if written else None) or Splitter.load(start)
        self._taught = encoder.teacher_chances(
            Tagger, machine, (x for x, _ in self._examples), axis=1
        )

    def forward(self, ops: TorchOps, examples: Indices, epoch: float) -> Tensor:
        sequences, labels = zip(*(self._examples[i] for i in examples), strict=True)
        logits = self.network(ops, Batch.pack(sequences))
        wanted = torch.from_numpy(np.concatenate(labels)).to(logits.device)
        loss = F.cross_entropy(logits, wanted, reduction="sum")
        if not self._taught:
            return loss
        chances = torch.cat([self._taught[i] for i in examples])
        return distilled(loss, logits, chances, self._encoder.recipe.distillation)

    def show(self, example: int) -> dict[str, str]:
        tokens, labels = self._examples[example]
        assert tokens.read is not None
        pieces = np.split(tokens.ids, tokens.read)[1:]
        words = [self._tokenizer.decode(ids.tolist()).strip() for ids in pieces]
        tags = ["_" if i == _UNLABELLED else self._labels.names[i] for i in labels]
        return {"example": _slashed(words, tags)}

    def evaluate(self, scoring: Scoring) -> Evaluation:
        def predict(sentences: Iterable[Sequence[str]]) -> Iterator[list[str]]:
            jobs = ((None, words) for words in sentences)
            for _, logits in word_logits(scoring.engine, self._tokenizer, jobs):
                yield self._labels.decode(logits)[0]

        found = list(scoring.map(predict, [sentence.words for sentence in self._dev]))
        scores = score_tags([sentence.tags for sentence in self._dev], found)
        shown = [
            {"gold": _slashed(gold.words, gold.tags), "predicted": _slashed(gold.words, tags)}
            for gold, tags in zip(self._dev[:_N_SHOWN], found, strict=False)
        ]
        return Evaluation(asdict(scores), shown)

    def save(self, folder: Path, scores: dict[str, Any]) -> dict[str, Any]:
        self._encoder.save(folder)
        if self._splitter:
            self._splitter.save(folder)
        return {"column": self._labels.field}

    def rate_factor(self, parameter: str) -> float:
        return self._encoder.rate_factor(parameter)

    def _windows(
        self, sentences: list[list[str]], tags: list[list[str]]
    ) -> Iterator[tuple[Tokens, Indices]]:
        numbers = {name: i for i, name in enumerate(self._labels.names)}
        for words, own_tags in zip(sentences, tags, strict=True):
            labels = np.array([numbers.get(tag, _UNLABELLED) for tag in own_tags])
            for tokens in word_windows(self._tokenizer, words, self.network.max_tokens):
                assert tokens.read is not None
                own, labels = np.split(labels, [len(tokens.read)])
                if (own != _UNLABELLED).any():
                    yield tokens, own


def _column(file: WordFile, wanted: str, start: Checkpoint) -> Column:
    """A tagger that goes on learning from a treebank keeps to its field, if that is filled."""
    if not file.sentences:
        raise InputError(f"{file.file} holds no words")
    if not wanted and "tag" in start.tasks and isinstance(file, ConlluFile):
        field = Labels(start.label_names, start.own.get("column")).field
        if tag_set(file.tags(field)) - {"_", "O"}:
            return field
    return file.find_column(wanted or None)


def _split(file: WordFile, column: Column, dev: Dev) -> tuple[list[_Labelled], list[_Labelled]]:
    train = _sentences(file, column)
    if dev == "hold out":
        return hold_out(train, (plain(" ".join(sentence.words)) for sentence in train))
    if dev == "none":
        return train, []
    other = read_word_file(dev)
    if not other.sentences:
        raise InputError(f"{dev} holds no words")
    return train, _sentences(other, other.matching_column(file, column))


def _sentences(file: WordFile, column: Column) -> list[_Labelled]:
    written = (
        written_sentences(file) if isinstance(file, ConlluFile) else [None] * len(file.sentences)
    )
    return list(map(_Labelled, file.words(), file.tags(column), written))


def _inventory(tags: list[list[str]], column: Column) -> tuple[list[str], list[list[str]]]:
    """The labels to learn, and the tags spelt with them."""
    seen = tag_set(tags) - ({"_"} if column in ("upos", "xpos") else set())
    if len(seen) < 2:
        raise InputError(
            f"column {column} holds {f'only {seen.pop()}' if seen else 'no tags'}, so there is "
            "nothing to learn; choose another with --column"
        )
    if not are_entity_tags(seen):
        return sorted(seen), tags
    scheme = Scheme.of(seen)
    names = sorted({prefix + label for label in labels_of(seen) for prefix in scheme})
    return ["O", *names], [scheme.spell(chunks(own), len(own)) for own in tags]


def _slashed(words: Sequence[str], tags: Sequence[str]) -> str:
    return " ".join(w if tag == "O" else f"{w}/{tag}" for w, tag in zip(words, tags, strict=True))
