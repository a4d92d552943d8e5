"""The work to be timed: a model, a public data set, and how results are compared."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import trivium
from benchmarks.contenders import Run, Work
from trivium.answer.data import read_labelled
from trivium.answer.score import score_answers
from trivium.files.lines import TextFile
from trivium.tag.formats import read_word_file
from trivium.tag.score import score_tags
from trivium.translate.data import ParallelText
from trivium.translate.score import score_translations

DATA = Path(__file__).parents[2] / "shared" / "data"
EWT_TRAIN, EWT_DEV = "ud/en_ewt-ud-train.conllu.gz", "ud/en_ewt-ud-dev.conllu"


@dataclass(frozen=True)
class Workload(ABC):
    model: str
    file: str
    size: int
    """Examples in a timed run."""
    task: ClassVar[str]
    unit: ClassVar[str]
    metric: ClassVar[str]
    min_same: ClassVar[float]

    @abstractmethod
    def examples(self, data: Path) -> list[tuple[Any, Any]]:
        """Each input with its gold label."""

    @abstractmethod
    def predictor(self, precision: Any = "auto") -> Any: ...

    @abstractmethod
    def predict(self, predictor: Any, inputs: list[Any]) -> list[Any]:
        """From text to result, through the public API."""

    @abstractmethod
    def jobs(self, predictor: Any, inputs: list[Any]) -> list[tuple[Any, Sequence[Any]]]:
        """The token sequences that Trivium makes of the inputs."""

    @abstractmethod
    def finish(self, predictor: Any, done: list[tuple[Any, list[Any]]]) -> list[Any]:
        """A peer's raw outputs for `jobs`, as results."""

    @abstractmethod
    def score(self, gold: list[Any], results: list[Any]) -> float: ...

    def sample(self, data: Path) -> tuple[list[Any], list[Any]]:
        """Inputs and labels, spread evenly over the file."""
        examples = self.examples(data)
        chosen = examples[:: len(examples) // self.size][: self.size]
        return [given for given, _ in chosen], [label for _, label in chosen]

    def search(self) -> dict[str, Any]:
        """What a peer must know about the decoding."""
        return {}

    def same(self, results: list[Any], reference: list[Any]) -> float:
        return 100 * float(np.mean([a == b for a, b in zip(results, reference, strict=True)]))

    def peer_results(self, predictor: Any, inputs: list[Any], outputs: list[Any]) -> list[Any]:
        unused, jobs = iter(outputs), self.jobs(predictor, inputs)
        return self.finish(predictor, [(job, list(islice(unused, len(own)))) for job, own in jobs])


class Answering(Workload):
    task, unit, metric, min_same = "answer", "questions", "F1", 97

    def examples(self, data: Path) -> list[tuple[Any, Any]]:
        return [((q.question, q.context), q) for q in read_labelled(TextFile(data / self.file))]

    def predictor(self, precision: Any = "auto") -> Any:
        return trivium.Answerer(self.model, precision=precision, device="cpu")

    def predict(self, predictor: Any, inputs: list[Any]) -> list[Any]:
        return [result.answer for result in predictor.answer_many(inputs)]

    def jobs(self, predictor: Any, inputs: list[Any]) -> list[tuple[Any, Sequence[Any]]]:
        from trivium.answer.data import Question

        readings = (predictor.reader.prepare(Question(*pair)) for pair in inputs)
        return [(reading, reading.sequences) for reading in readings]

    def finish(self, predictor: Any, done: list[tuple[Any, list[Any]]]) -> list[Any]:
        from trivium.answer.spans import best_answer

        return [best_answer(*job, top_k=1, threshold=predictor.threshold).answer for job in done]

    def score(self, gold: list[Any], results: list[Any]) -> float:
        return score_answers(gold, results).f1


class Tagging(Workload):
    task, unit, metric, min_same = "tag", "sentences", "F1 or UPOS", 99

    def examples(self, data: Path) -> list[tuple[Any, Any]]:
        file = read_word_file(TextFile(data / self.file))
        return list(zip(file.words(), file.tags(file.find_column(None)), strict=True))

    def predictor(self, precision: Any = "auto") -> Any:
        return trivium.Tagger(self.model, precision=precision, device="cpu")

    def predict(self, predictor: Any, inputs: list[Any]) -> list[Any]:
        return [[word.tag for word in sentence.words] for [sentence] in predictor.tag_many(inputs)]

    def jobs(self, predictor: Any, inputs: list[Any]) -> list[tuple[Any, Sequence[Any]]]:
        from trivium.tag.words import word_windows

        limit = predictor.engine.network.max_tokens
        return [(None, word_windows(predictor.tokenizer, words, limit)) for words in inputs]

    def finish(self, predictor: Any, done: list[tuple[Any, list[Any]]]) -> list[Any]:
        return [predictor.labels.decode(np.concatenate(logits))[0] for _, logits in done]

    def score(self, gold: list[Any], results: list[Any]) -> float:
        scores = score_tags(gold, results)
        return scores.accuracy if scores.f1 is None else scores.f1

    def same(self, results: list[Any], reference: list[Any]) -> float:
        return super().same(
            *([tag for tags in side for tag in tags] for side in (results, reference))
        )


@dataclass(frozen=True)
class Translating(Workload):
    beam: int
    task, unit, metric, min_same = "translate", "lines", "BLEU", 0

    def examples(self, data: Path) -> list[tuple[Any, Any]]:
        return [pair[1:] for pair in ParallelText(TextFile(data / self.file), "en", "fr")]

    def search(self) -> dict[str, Any]:
        return {"beam": self.beam}

    def predictor(self, precision: Any = "auto") -> Any:
        options = {"source": "en", "target": "fr", "beam": self.beam, "device": "cpu"}
        return trivium.Translator(self.model, precision=precision, **options)

    def predict(self, predictor: Any, inputs: list[Any]) -> list[Any]:
        return [result.text for result in predictor.translate_many(inputs)]

    def jobs(self, predictor: Any, inputs: list[Any]) -> list[tuple[Any, Sequence[Any]]]:
        return list(predictor.lines.prepare(inputs))

    def finish(self, predictor: Any, done: list[tuple[Any, list[Any]]]) -> list[Any]:
        from trivium.translate.search import Hypothesis

        decoded = ((line, [Hypothesis(True, 0.0, ids) for ids in own]) for line, own in done)
        return [result.text for result in predictor.lines.assemble(decoded)]

    def score(self, gold: list[Any], results: list[Any]) -> float:
        return score_translations(gold, results).bleu


@dataclass
class Trivium:
    """Trivium as a contender, with default settings."""

    workload: Workload
    name = "Trivium"

    def convert(self, work: Work, folder: Path) -> None:
        pass

    def set_ups(self, work: Work, folder: Path) -> Iterator[tuple[str, Run]]:
        predictor = self.workload.predictor()
        yield predictor.precision, lambda inputs: self.workload.predict(predictor, inputs)


_T5, _NEWS = "google-t5/t5-small", "wmt/newstest2014"
WORKLOADS: dict[str, Workload] = {
    "distilbert": Answering(
        "distilbert/distilbert-base-cased-distilled-squad", "squad/dev-v1.1.json.gz", 150
    ),
    "roberta": Answering("deepset/roberta-base-squad2", "squad/dev-v2.0.json.gz", 100),
    "tag": Tagging("dslim/bert-base-NER", "uner/en_ewt-ud-dev.iob2", 667),
    "greedy": Translating(_T5, _NEWS, 1000, beam=1),
    "beam": Translating(_T5, _NEWS, 200, beam=4),
}
