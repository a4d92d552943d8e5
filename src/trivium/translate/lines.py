"""Texts as sentences for the network, and its outputs as texts with the same lines."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from trivium.files.lines import split_ending, split_lines
from trivium.runtime.engine import Engine, Job
from trivium.runtime.predictor import require_text
from trivium.translate.decoding import decode
from trivium.translate.literals import unmask
from trivium.translate.results import Translation
from trivium.translate.routes import Route
from trivium.translate.search import Hypothesis, SearchSettings
from trivium.translate.segments import Part, Segment, Segmenter

_UNSPACED_LANGUAGES = ("zh", "ja", "yue")
_CHOICE = re.compile(r"\{\s*\w+\s*,\s*(?:plural|select)")


class _Line(NamedTuple):
    parts: list[Part]
    ending: str


class LineTranslator:
    def __init__(self, engine: Engine, route: Route, search: SearchSettings) -> None:
        self.engine, self.route, self.search = engine, route, search
        # Half of the positions, since a translation can be longer than its source.
        room = (engine.network.max_tokens - len(route.before) - len(route.after)) // 2
        self.segmenter = Segmenter(route.vocabulary, route.pair[0], room)

    def translate_many(self, texts: Iterable[str]) -> Iterator[Translation]:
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
            if isinstance(before, Segment) and self.route.pair[1] not in _UNSPACED_LANGUAGES:
                texts.append(" ")
            texts.append(self._restored(part, next(unused), warnings))
        if kept := [part for part in parts if isinstance(part, str) and self._is_foreign(part)]:
            warnings.append(
                f"{_excerpt(kept[0])} is not in the model's alphabet, and was kept as it is"
            )
        if _CHOICE.search(line := "".join(texts)):
            warnings.append("an ICU plural or select was kept as it is, and needs translating")
        return line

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
        return any(map(self.route.vocabulary.lacks, filter(str.isalpha, set(kept))))


def _excerpt(text: str) -> str:
    return f"“{text[:40]}{'…' * (len(text) > 40)}”"
