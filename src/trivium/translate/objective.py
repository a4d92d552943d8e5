"""Training a translator: a softmax over the vocabulary for each token of the target."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trivium.checkpoints import Checkpoint
from trivium.files.lines import TextFile
from trivium.ops import TorchOps
from trivium.ops.losses import Loss, output_loss
from trivium.scoring.bootstrap import estimate
from trivium.text.packing import Batch, Indices, Tokens, group_by_length
from trivium.training.machine import Machine
from trivium.training.objective import Dev, Evaluation, Objective, Scoring, digest
from trivium.translate.corpus import Corpus
from trivium.translate.lines import LineTranslator
from trivium.translate.recipe import TranslateRecipe
from trivium.translate.routes import own_languages
from trivium.translate.score import bleu_of, bleu_statistics, score_translations
from trivium.translate.student import Student

_N_SHOWN = 3
_SCORING_BATCH_TOKENS = 4096
Ids = tuple[list[int], list[int]]


class TranslateObjective(Objective):
    metric = "bleu"
    recipe: TranslateRecipe

    def __init__(self, recipe: TranslateRecipe, data: TextFile, dev: Dev, machine: Machine) -> None:
        super().__init__()
        if recipe.model:
            source, target = own_languages(
                Checkpoint.open(recipe.model), recipe.source, recipe.target
            )
            recipe = recipe.changed({"source": source or "", "target": target or ""})
        corpus = Corpus(data, dev, recipe)
        self._student = student = Student(recipe, corpus, machine)
        self.network, self.recipe, self._route = student.network, student.recipe, student.route
        self.n_targets = student.targets.lengths + 1
        n_around = len(self._route.before) + len(self._route.after)
        self.lengths = student.sources.lengths + n_around + self.n_targets
        self.starts_trained = bool(recipe.model) and student.settings is student.checkpoint.config

        self._dev = corpus.dev
        sides = [pair.source for pair in self._dev], [pair.target for pair in self._dev]
        encoded = zip(*self._route.vocabulary.encode_pairs(*sides), strict=True)
        room = self.network.max_tokens - n_around - len(self._route.search.start_ids)
        self._dev_ids = [(source[:room], target[:room]) for source, target in encoded]
        self.dev_tokens = 4 * sum(len(a) + len(b) + 2 for a, b in self._dev_ids)  # it decodes too
        self.identity = {
            "training data": digest([student.sources.ids, student.targets.ids, self.lengths]),
            "dev data": digest(pair[1:] for pair in self._dev),
            "starting model": student.checkpoint.fingerprint if recipe.model else "",
        }
        self.notes = [
            f"{len(self.lengths):,} pairs of {int(self.lengths.sum()):,} tokens; "
            f"{len(self._dev):,} pairs for dev",
            *corpus.dropped.notes(),
            *student.notes,
        ]

    def forward(self, ops: TorchOps, examples: Indices, epoch: float) -> Tensor:
        recipe, student = self.recipe, self._student
        chances = {"always": 1, "falling": 1 - epoch / recipe.forcing_epochs, "never": 0}
        pairs = [(student.sources[i], student.targets[i]) for i in examples.tolist()]
        return self._loss(ops, pairs, chances[recipe.forcing], recipe.label_smoothing).total

    def show(self, example: int) -> dict[str, str]:
        vocabulary, student = self._route.vocabulary, self._student
        known = vocabulary.pieces(target=False), vocabulary.pieces(target=True)
        names = f"from {self.recipe.source}".strip(), f"to {self.recipe.target}".strip()
        return {
            name: "".join(pieces[i] for i in ids[example]).replace("▁", " ")
            for name, pieces, ids in zip(
                names, known, (student.sources, student.targets), strict=True
            )
        }

    def evaluate(self, scoring: Scoring) -> Evaluation:
        """BLEU and chrF are of greedy decoding. Only the scores named so see the reference."""
        translator = LineTranslator(
            scoring.engine, self._route, replace(self._route.search, beam=1)
        )

        def translate(texts: Iterable[str]) -> Iterator[str]:
            return (result.text for result in translator.translate_many(texts))

        def force(batches: Iterable[list[int]]) -> Iterator[tuple[float, int]]:
            for batch in batches:
                with torch.no_grad():
                    loss = self._loss(scoring.ops, [self._dev_ids[i] for i in batch], 1, 0)
                yield float(loss.total), loss.n_right

        outputs = list(scoring.map(translate, [pair.source for pair in self._dev]))
        references = [pair.target for pair in self._dev]
        scores = asdict(score_translations(references, outputs, lowercase=self.recipe.lowercase))
        statistics = bleu_statistics(references, outputs, lowercase=self.recipe.lowercase)
        scores["bleu_interval"] = list(estimate(statistics, bleu_of)[1:])
        lengths = [len(source) + len(target) + 2 for source, target in self._dev_ids]
        batches = group_by_length(lengths, max_tokens=_SCORING_BATCH_TOKENS)
        n_targets = sum(len(target) + 1 for _, target in self._dev_ids)
        loss, accuracy = (np.sum(list(scoring.map(force, batches)), axis=0) / n_targets).tolist()
        shown = [
            {"source": pair.source, "reference": pair.target, "output": output}
            for pair, output in zip(self._dev[:_N_SHOWN], outputs, strict=False)
        ]
        return Evaluation(scores | {"forced_loss": loss, "forced_accuracy": 100 * accuracy}, shown)

    def save(self, folder: Path, scores: dict[str, Any]) -> dict[str, Any]:
        self._student.save(folder)
        source, target = self._route.pair
        return {
            "source": self.recipe.source or source,
            "target": self.recipe.target or target,
            "lowercase": self.recipe.lowercase,
        }

    def _loss(self, ops: TorchOps, pairs: Sequence[Ids], forcing: float, smoothing: float) -> Loss:
        start, end = self._route.search.start_ids, self._route.search.end_ids[0]
        source = Batch.pack([self._route.tokens(ids) for ids, _ in pairs])
        # The outputs at a language token that is forced on the decoder are not learnt.
        inputs = [np.array([*start, *ids], np.int64) for _, ids in pairs]
        target = Batch.pack([Tokens(x, read=np.arange(len(start) - 1, len(x))) for x in inputs])
        if forcing < 1:
            target = self._with_own_predictions(source, target, forcing)
        wanted = torch.tensor([i for _, ids in pairs for i in (*ids, end)])
        states, head = self.network.read_target(ops, source, target)
        return output_loss(states, head, self._student.outputs, wanted, smoothing, ops)

    @torch.no_grad()
    def _with_own_predictions(self, source: Batch, target: Batch, forcing: float) -> Batch:
        """Scheduled sampling (Bengio et al. 2015). Choosing the inputs needs no gradient."""
        packing, ids = target.packing, target.ids.copy()
        decoding = self.network.start(TorchOps(), source, packing.longest)
        going = np.arange(len(packing.lengths))
        for position in range(1, packing.longest):
            if (kept := np.flatnonzero(packing.lengths[going] > position)).size < going.size:
                decoding.select(kept)
                going = going[kept]
            rows = packing.starts[going] + position
            own = decoding.step(ids[rows - 1], 1)[1][:, 0]
            if position >= len(self._route.search.start_ids):
                ids[rows] = np.where(torch.rand(len(rows)).numpy() < forcing, ids[rows], own)
        return replace(target, ids=ids)
