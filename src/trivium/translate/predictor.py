from collections.abc import Iterable, Iterator
from dataclasses import replace

from trivium.checkpoints import ModelName
from trivium.errors import InputError
from trivium.runtime.loading import load_engine
from trivium.runtime.predictor import Predictor, require_many
from trivium.settings import Device, Precision, Settings, require_positive
from trivium.translate.alignment import AttentionMap, attention_maps
from trivium.translate.decoding import decoder_trial
from trivium.translate.languages import normalise
from trivium.translate.lines import LineTranslator
from trivium.translate.results import Translation
from trivium.translate.routes import find_route


class Translator(Predictor):
    """Translates text line by line, and each line sentence by sentence."""

    def __init__(
        self,
        model: ModelName | None = None,
        *,
        source: str | None = None,
        target: str | None = None,
        beam: int | None = None,
        device: Device = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        """`source` and `target` may be left out where the model allows only one choice."""
        settings = Settings(device, precision, threads)
        if beam is not None:
            require_positive("beam", beam)
        model = _default_model(source, target) if model is None else model
        super().__init__(
            model, "translate", source=source, target=target, beam=beam, **vars(settings)
        )
        self.route = route = find_route(self.checkpoint, source, target)
        self.source, self.target = route.pair
        self.search = replace(route.search, beam=beam or route.search.beam)
        self.engine = load_engine(self.checkpoint, "translate", settings, decoder_trial(route))
        self.lines = LineTranslator(self.engine, route, self.search)

    @property
    def beam(self) -> int:
        return self.search.beam

    @property
    def is_lowercased(self) -> bool:
        return self.checkpoint.own.get("lowercase", False)

    def translate(self, text: str) -> Translation:
        return next(self.translate_many([text]))

    def translate_many(self, texts: Iterable[str]) -> Iterator[Translation]:
        require_many("translate_many", texts)
        return self.lines.translate_many(texts)

    def attention(self, text: str) -> list[AttentionMap]:
        """For each of the text's first few sentences, where the decoder looked in the source."""
        return attention_maps(self.checkpoint, self.lines, text)


def _default_model(source: str | None, target: str | None) -> str:
    if not source or not target:
        raise InputError("give the languages with --from and --to, or a model with --model")
    return f"Helsinki-NLP/opus-mt-{normalise(source)}-{normalise(target)}"
