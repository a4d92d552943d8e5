from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np

from trivium.checkpoints import ModelName
from trivium.checkpoints.tokenizer_files import load_tokenizer
from trivium.errors import InputError
from trivium.files.memory import column_of, rows_of
from trivium.runtime.loading import load_engine
from trivium.runtime.predictor import Predictor, require_text
from trivium.runtime.samples import Sample
from trivium.runtime.trials import encoder_trial
from trivium.settings import Device, Precision, Settings
from trivium.tag.labels import Labels
from trivium.tag.raw_text import Untagged, ready_words, split_text
from trivium.tag.results import Entity, Sentence, Word
from trivium.tag.splitting.splitter import Splitter
from trivium.tag.words import word_logits, word_windows
from trivium.text.packing import Tokens
from trivium.text.tokenizer import Tokenizer

DEFAULT_MODEL = "dslim/bert-base-NER"
LOGIT_TOLERANCE = 0.16

TextOrWords = str | Sequence[str]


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
        own = self.checkpoint.own
        self.labels = Labels(self.checkpoint.label_names, own.get("column"), is_own=bool(own))
        splitter = Splitter.load(self.checkpoint)
        self._split_text = splitter.split if splitter else split_text
        self.tokenizer: Tokenizer = load_tokenizer(self.checkpoint)
        trial = encoder_trial(self.tokenizer, self._tokenise_sample, tolerance=LOGIT_TOLERANCE)
        self.engine = load_engine(self.checkpoint, "tag", settings, trial)

    def tag(self, text_or_words: TextOrWords, *, lines: bool = False) -> list[Sentence]:
        """A string is split into sentences and words; a list of words is one sentence.

        In a string one line break is a space. With `lines`, each line is one sentence.
        """
        return next(self.tag_many([text_or_words], lines=lines))

    def tag_many(self, inputs: Iterable[Any], *, lines: bool = False) -> Iterator[list[Sentence]]:
        given_inputs = (column_of(row, "words", "tokens", "text") for row in rows_of(inputs))
        sentences: list[Sentence] = []
        untagged = (
            each for given in given_inputs for each in chain(self.split(given, lines=lines), [None])
        )
        for sentence in self._stream(untagged):
            if sentence is None:
                yield sentences
                sentences = []
            else:
                sentences.append(sentence)

    def split(self, text_or_words: TextOrWords, *, lines: bool = False) -> Iterator[Untagged]:
        """The sentences that `tag` would find, to be given to `tag_sentences`."""
        if isinstance(text_or_words, str):
            return self._split_text(text_or_words, lines=lines)
        if not isinstance(text_or_words, Iterable):
            kind = type(text_or_words).__name__
            raise InputError(f"expected text or a list of words, not {kind}")
        words = list(text_or_words)
        for word in words:
            require_text("every word", word)
        return iter([ready_words(words)] if words else [])

    def tag_sentences(self, sentences: Iterable[Untagged]) -> Iterator[Sentence]:
        """Yields each sentence as soon as it is done, which suits a long text."""
        return filter(None, self._stream(sentences))

    def _stream(self, sentences: Iterable[Untagged | None]) -> Iterator[Sentence | None]:
        jobs = ((each, each.words if each else ()) for each in sentences)
        for each, logits in word_logits(self.engine, self.tokenizer, jobs):
            yield each and self._sentence(each, logits)

    def _sentence(self, untagged: Untagged, logits: np.ndarray) -> Sentence:
        text, spans, forms, multiword, origin = untagged
        tags, scores, chunks = self.labels.decode(logits)
        words = [
            Word(
                own := text[a:b], origin + a, origin + b, tag, score, None if form == own else form
            )
            for form, (a, b), tag, score in zip(forms, spans, tags, scores, strict=True)
        ]
        entities = []
        for first, stop, label in chunks:
            a, b = spans[first][0], spans[stop - 1][1]
            entities.append(
                Entity(text[a:b], origin + a, origin + b, label, fmean(scores[first:stop]))
            )
        return Sentence(tuple(words), tuple(entities), multiword)

    def _tokenise_sample(self, sample: Sample, max_tokens: int) -> list[Tokens]:
        sentences = split_text(sample.text)
        return [t for s in sentences for t in word_windows(self.tokenizer, s.words, max_tokens)]
