from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from trivium.checkpoints import ModelName
from trivium.errors import InputError
from trivium.files.lines import split_ending, split_lines
from trivium.runtime.engine import Job
from trivium.runtime.loading import load_engine
from trivium.runtime.predictor import Predictor, require_many, require_text
from trivium.settings import Device, Precision, Settings, require_positive
from trivium.translate.decoding import decode, decoder_trial
from trivium.translate.languages import normalise
from trivium.translate.literals import has_letters, unmask
from trivium.translate.results import Translation
from trivium.translate.routes import find_route
from trivium.translate.search import Hypothesis
from trivium.translate.segments import Part, Segment, Segmenter

_UNSPACED_LANGUAGES = ("zh", "ja", "yue")


class _Line(NamedTuple):
    parts: list[Part]
    ending: str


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
        self.source = route.pair[0] or (source and normalise(source))
        self.target = route.pair[1] or (target and normalise(target))
        self.search = replace(route.search, beam=beam or route.search.beam)
        self.engine = load_engine(self.checkpoint, "translate", settings, decoder_trial(route))
        # Half of the positions, since a translation can be longer than its source.
        room = (self.engine.network.max_tokens - len(route.before) - len(route.after)) // 2
        self.segmenter = Segmenter(route.vocabulary, self.source, room)

    @property
    def beam(self) -> int:
        return self.search.beam

    def translate(self, text: str) -> Translation:
        return next(self.translate_many([text]))

    def translate_many(self, texts: Iterable[str]) -> Iterator[Translation]:
        require_many("translate_many", texts)
        return self.assemble(decode(self.engine, self.search, self.prepare(texts)))

    def assemble(
        self, decoded: Iterable[tuple[_Line | None, list[Hypothesis]]]
    ) -> Iterator[Translation]:
        """Translations, from the jobs of `prepare` with a hypothesis for each sequence."""
        lines: list[str] = []
        warnings: list[str] = []
        for line, hypotheses in decoded:
            if line is None:
                yield Translation("".join(lines), tuple(warnings))
                lines, warnings = [], []
            else:
                lines.append(self._joined(line.parts, hypotheses, warnings) + line.ending)

    def prepare(self, texts: Iterable[str]) -> Iterator[Job[_Line | None]]:
        """A job for each line, and an empty one after each text."""
        for text in texts:
            require_text("the input", text)
            for content, ending in map(split_ending, split_lines(text)):
                yield self._job(_Line(self.segmenter.split(content), ending))
            yield None, []

    def _job(self, line: _Line) -> Job[_Line]:
        return line, [self.route.tokens(p.ids) for p in line.parts if isinstance(p, Segment)]

    def _joined(self, parts: list[Part], hypotheses: list[Hypothesis], warnings: list[str]) -> str:
        unused, texts = iter(hypotheses), []
        for before, part in zip(["", *parts], parts, strict=False):
            if isinstance(part, str):
                texts.append(part)
                continue
            if isinstance(before, Segment) and self.target not in _UNSPACED_LANGUAGES:
                texts.append(" ")
            texts.append(self._restored(part, next(unused), warnings))
        if kept := [part for part in parts if isinstance(part, str) and self._is_foreign(part)]:
            warnings.append(
                f"{_excerpt(kept[0])} is not in the model's alphabet, and was kept as it is"
            )
        return "".join(texts)

    def _restored(self, segment: Segment, hypothesis: Hypothesis, warnings: list[str]) -> str:
        decoded = " ".join(self.route.vocabulary.decode(hypothesis.ids).split())
        text = unmask(decoded, segment.literals)
        if text is None:
            line = _Line(self.segmenter.around_literals(segment), "")
            [(_, hypotheses)] = decode(self.engine, self.search, [self._job(line)])
            return self._joined(line.parts, hypotheses, warnings)
        if not hypothesis.ended:
            warnings.append(f"the model was stopped in a loop on {_excerpt(segment.text)}")
        if not text:
            warnings.append(f"the model gave nothing for {_excerpt(segment.text)}, so it was kept")
        return text or segment.text

    def _is_foreign(self, kept: str) -> bool:
        vocabulary = self.route.vocabulary
        letters = "".join(filter(str.isalpha, kept))
        return has_letters(letters) and vocabulary.unknown_id in vocabulary.encode(letters)


def _default_model(source: str | None, target: str | None) -> str:
    if not source or not target:
        raise InputError("give the languages with --from and --to, or a model with --model")
    return f"Helsinki-NLP/opus-mt-{normalise(source)}-{normalise(target)}"


def _excerpt(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")
