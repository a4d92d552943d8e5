from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Self

from trivium.checkpoints import ModelName
from trivium.errors import InputError
from trivium.files.lines import FileName, TextFile
from trivium.files.memory import MemoryFile, column_of, rows_of
from trivium.runtime.loading import load_engine
from trivium.runtime.predictor import Predictor, require_text
from trivium.settings import (
    Device,
    DocumentFormat,
    Precision,
    Settings,
    require_choice,
    require_positive,
)
from trivium.text.tokenizer import without_surrogates
from trivium.translate.alignment import AttentionMap, attention_maps
from trivium.translate.decoding import decoder_trial
from trivium.translate.documents.formats import translate_document
from trivium.translate.glossary import Glossary
from trivium.translate.languages import Pair, SeveralPairs, normalise
from trivium.translate.lines import LineTranslator
from trivium.translate.results import Translation
from trivium.translate.routes import Route, find_route


class Translator(Predictor):
    """Translates text line by line, and each line sentence by sentence."""

    def __init__(
        self,
        model: ModelName | None = None,
        *,
        source: str | None = None,
        target: str | None = None,
        beam: int | None = None,
        glossary: Mapping[str, str] | FileName | TextFile | None = None,
        device: Device = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        """`source` and `target` may be left out where the model allows only one choice."""
        settings = Settings(device, precision, threads)
        if beam is not None:
            require_positive("beam", beam)
        model = _default_model(source, target) if model is None else model
        own = {"source": source, "target": target, "beam": beam, "glossary": glossary}
        super().__init__(model, "translate", **own, **vars(settings))
        self._find_route = lru_cache(maxsize=16)(partial(find_route, self.checkpoint))
        route = self._find_route(source, target)
        self.engine = load_engine(self.checkpoint, "translate", settings, decoder_trial(route))
        self._lines_for = lru_cache(maxsize=16)(partial(LineTranslator, self.engine))
        self._follow(route, beam)
        self._glossary = None if glossary is None else Glossary.of(glossary, *route.pair)

    @classmethod
    def of_any_pair(cls, model: ModelName, **settings: Any) -> tuple[Self, list[Pair]]:
        """A translator for the first of the model's pairs, and all of the pairs."""
        try:
            translator = cls(model, **settings)
        except SeveralPairs as several:
            pairs = sorted(several.pairs, key=str)
            return cls(model, source=pairs[0][0], target=pairs[0][1], **settings), pairs
        return translator, [translator.route.pair]

    def _follow(self, route: Route, beam: int | None) -> None:
        self.route, (self.source, self.target) = route, route.pair
        self.search = replace(route.search, beam=beam or route.search.beam)
        self.lines = self._lines_for(route, self.search)

    def for_pair(self, source: str | None, target: str | None, beam: int | None = None) -> Self:
        """A translator for any of the model's pairs, which shares this one's weights."""
        # The codes as they were given, since zh-Hant is not zh to a model that has both.
        own = self._options["source"] or self.source, self._options["target"] or self.target
        asked = source or own[0], target or own[1]
        if asked == own and beam in (None, self.beam):
            return self
        route = self.route if asked == own else self._find_route(*asked)
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other._options = self._options | {"source": asked[0], "target": asked[1], "beam": beam}
        if route.pair != self.route.pair:
            other._glossary = other._options["glossary"] = None
        other._follow(route, beam)
        return other

    @property
    def beam(self) -> int:
        return self.search.beam

    @property
    def is_lowercased(self) -> bool:
        return self.checkpoint.own.get("lowercase", False)

    def translate(self, text: str, *, format: DocumentFormat = "text") -> Translation:
        """In any other format than text, only the prose is translated and the structure stays."""
        require_text("the input", text)
        require_choice("format", format, DocumentFormat)
        if format == "text":
            return next(self.translate_many([text]))
        file = MemoryFile("the text", content=without_surrogates(text).encode())
        return translate_document(self, file, format)

    def translate_many(self, texts: Iterable[Any]) -> Iterator[Translation]:
        """Texts, or rows that hold theirs under `text`, `source` or the source language."""
        names = [name for name in ("text", "source", self.source) if name]
        plain = (column_of(row, *names) for row in rows_of(texts))
        if self._glossary is None:
            return self.lines.translate_many(plain)
        return self._glossary.around(self.lines.translate_many, plain)

    def attention(self, text: str) -> list[AttentionMap]:
        """For each of the text's first few sentences, where the decoder looked in the source."""
        return attention_maps(self.checkpoint, self.lines, text)


def _default_model(source: str | None, target: str | None) -> str:
    if not source or not target:
        raise InputError("give the languages with --from and --to, or a model with --model")
    return f"Helsinki-NLP/opus-mt-{normalise(source)}-{normalise(target)}"
