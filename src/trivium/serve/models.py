"""The models that a server was started with. A request can only choose among these."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import HTTPException

from trivium.answer.predictor import Answerer
from trivium.errors import InputError
from trivium.runtime.predictor import Predictor
from trivium.tag.predictor import Tagger
from trivium.translate.languages import Pair, agrees, listed, normalise
from trivium.translate.predictor import Translator


@dataclass(frozen=True)
class ServedTranslator:
    translator: Translator
    pairs: Sequence[Pair]


@dataclass(frozen=True)
class Models:
    answerer: Answerer | None = None
    tagger: Tagger | None = None
    translators: Sequence[ServedTranslator] = ()

    @property
    def pairs(self) -> list[Pair]:
        return list(dict.fromkeys(pair for served in self.translators for pair in served.pairs))

    @property
    def predictors(self) -> list[Predictor]:
        singles = (self.answerer, self.tagger)
        return [*filter(None, singles), *(served.translator for served in self.translators)]

    def named(self, name: str) -> Predictor:
        """By the name that it was served under, or by its job."""
        for predictor in self.predictors:
            if name.rstrip("/") in (predictor.checkpoint.name.rstrip("/"), predictor.task):
                return predictor
        served = ", ".join(sorted({predictor.task for predictor in self.predictors}))
        raise HTTPException(404, f"no such model is served here; there is {served}")

    def translator(
        self, source: str | None, target: str | None, only: Predictor | None = None
    ) -> Translator:
        """The first that has the pair. A side may be left out where that leaves one choice."""
        self.named("translate")
        wanted = _code("source", source), _code("target", target)
        offered = [s for s in self.translators if only in (None, s.translator)]
        matches = {
            pair: served.translator
            for served in reversed(offered)
            for pair in served.pairs
            if agrees(pair, wanted)
        }
        if wanted in matches or len(matches) == 1:
            pair = wanted if wanted in matches else next(iter(matches))
            return matches[pair].for_pair(source or pair[0], target or pair[1])
        pairs = {pair for served in offered for pair in served.pairs}
        problem = "leave more than one pair" if matches else "are not a pair that is served"
        raise InputError(f"`source` and `target` {problem}; there is {listed(pairs)}")


def _code(field: str, language: str | None) -> str | None:
    try:
        return normalise(language) if language else None
    except InputError as error:
        raise InputError(f"`{field}` is not a language code such as en or fr") from error
