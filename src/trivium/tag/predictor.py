from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from statistics import fmean
from typing import NamedTuple

import numpy as np

from trivium.checkpoints import ModelName
from trivium.checkpoints.tokenizer_files import load_tokenizer
from trivium.errors import InputError
from trivium.runtime.loading import load_engine
from trivium.runtime.predictor import Predictor, require_many, require_text
from trivium.runtime.samples import Sample
from trivium.runtime.trials import encoder_trial
from trivium.settings import Device, Precision, Settings
from trivium.tag.labels import Labels
from trivium.tag.raw_text import split_text
from trivium.tag.results import Entity, Sentence, Word
from trivium.tag.words import word_logits, word_windows
from trivium.text.packing import Tokens
from trivium.text.tokenizer import Tokenizer
from trivium.text.words import Span

DEFAULT_MODEL = "dslim/bert-base-NER"
LOGIT_TOLERANCE = 0.16

TextOrWords = str | Sequence[str]


class _Untagged(NamedTuple):
    text: str
    spans: list[Span]
    words: Sequence[str]


class Tagger(Predictor):
    """Gives every word a tag and a confidence, and finds entities where the model has them."""

    def __init__(
        self,
        model: ModelName | None = None,
        *,
        device: Device = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        settings = Settings(device, precision, threads)
        super().__init__(DEFAULT_MODEL if model is None else model, "tag", **vars(settings))
        self.labels = Labels(self.checkpoint.label_names)
        self.tokenizer: Tokenizer = load_tokenizer(self.checkpoint)
        trial = encoder_trial(self.tokenizer, self._tokenise_sample, tolerance=LOGIT_TOLERANCE)
        self.engine = load_engine(self.checkpoint, "tag", settings, trial)

    def tag(self, text_or_words: TextOrWords, *, lines: bool = False) -> list[Sentence]:
        """A string is split into sentences and words; a list of words is one sentence.

        In a string one line break is a space. With `lines`, each line is one sentence.
        """
        return next(self.tag_many([text_or_words], lines=lines))

    def tag_many(
        self, inputs: Iterable[TextOrWords], *, lines: bool = False
    ) -> Iterator[list[Sentence]]:
        require_many("tag_many", inputs)
        sentences: list[Sentence] = []
        for sentence in self._stream(inputs, lines):
            if sentence is None:
                yield sentences
                sentences = []
            else:
                sentences.append(sentence)

    def sentences(self, text: str, *, lines: bool = False) -> Iterator[Sentence]:
        """Like `tag`, but yields each sentence of a long text as soon as it is done."""
        return filter(None, self._stream([text], lines))

    def _stream(self, inputs: Iterable[TextOrWords], lines: bool) -> Iterator[Sentence | None]:
        """The sentences of each input, and None after its last."""
        untagged = (each for given in inputs for each in chain(_split(given, lines), [None]))
        jobs = ((each, each.words if each else ()) for each in untagged)
        for each, logits in word_logits(self.engine, self.tokenizer, jobs):
            yield each and self._sentence(each, logits)

    def _sentence(self, untagged: _Untagged, logits: np.ndarray) -> Sentence:
        text, spans, forms = untagged
        tags, scores, chunks = self.labels.decode(logits)
        words = map(Word, forms, *zip(*spans, strict=True), tags, scores)
        entities = []
        for first, stop, label in chunks:
            start, end = spans[first][0], spans[stop - 1][1]
            entities.append(Entity(text[start:end], start, end, label, fmean(scores[first:stop])))
        return Sentence(tuple(words), tuple(entities))

    def _tokenise_sample(self, sample: Sample, max_tokens: int) -> list[Tokens]:
        sentences = _split(sample.text, lines=False)
        return [t for s in sentences for t in word_windows(self.tokenizer, s.words, max_tokens)]


def _split(given: TextOrWords, lines: bool) -> Iterator[_Untagged]:
    if isinstance(given, str):
        for spans in split_text(given, lines=lines):
            yield _Untagged(given, spans, [given[start:end] for start, end in spans])
        return
    if not isinstance(given, Iterable):
        raise InputError(f"expected text or a list of words, not {type(given).__name__}")
    words = list(given)
    for word in words:
        require_text("every word", word)
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    if words:
        spans = [(start, start + len(word)) for word, start in zip(words, starts, strict=False)]
        yield _Untagged(" ".join(words), spans, words)
