"""Texts as sentences for the network, and its outputs as texts with the same lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple, cast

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
_LOOKAHEAD = 512
_CHOICE = re.compile(r"\{\s*\w+\s*,\s*(?:plural|select)")


class _Line(NamedTuple):
    parts: list[Part]
    ending: str
    warnings: list[str]


Decoded = Iterable[tuple[_Line | None, list[Hypothesis]]]


class LineTranslator:
    def __init__(self, engine: Engine, route: Route, search: SearchSettings) -> None:
        self.engine, self.route, self.search = engine, route, search
        # Half of the positions, since a translation can be longer than its source.
        room = (engine.network.max_tokens - len(route.before) - len(route.after)) // 2
        self.segmenter = Segmenter(route.vocabulary, route.pair[0], room)

    def translate_many(self, texts: Iterable[str]) -> Iterator[Translation]:
        return self.assemble(decode(self.engine, self.search, self.prepare(texts)))

    def prepare(self, texts: Iterable[str]) -> Iterator[Job[_Line | None]]:
        """A job for each line, and an empty one after each text."""
        for text in texts:
            require_text("the input", text)
            for content, ending in map(split_ending, split_lines(text)):
                parts = self.segmenter.split(content)
                yield self._job(_Line(parts, ending, self._foreign_warnings(parts)))
            yield None, []

    def assemble(self, decoded: Decoded) -> Iterator[Translation]:
        """Translations, from the jobs of `prepare` with a hypothesis for each sequence."""
        lines: list[str] = []
        warnings: list[str] = []
        for line in self._finished(decoded):
            if line is None:
                yield Translation("".join(lines), tuple(warnings))
                lines, warnings = [], []
                continue
            lines.append("".join(cast(list[str], line.parts)) + line.ending)
            warnings += line.warnings
            if _CHOICE.search(lines[-1]):
                warnings.append("an ICU plural or select was kept as it is, and needs translating")

    def _job(self, line: _Line | None) -> Job[_Line | None]:
        parts = line.parts if line else ()
        return line, [self.route.tokens(part.ids) for part in parts if isinstance(part, Segment)]

    def _finished(self, decoded: Decoded) -> Iterator[_Line | None]:
        """A line that needs another try waits for those after it, so that the tries are batched."""
        lines = (line and self._filled(line, hypotheses) for line, hypotheses in decoded)
        for line in lines:
            if line is None or all(isinstance(part, str) for part in line.parts):
                yield line
            else:
                jobs = map(self._job, chain([line], islice(lines, _LOOKAHEAD)))
                yield from self._finished(decode(self.engine, self.search, jobs))

    def _filled(self, line: _Line, hypotheses: list[Hypothesis]) -> _Line:
        unused, parts, warnings = iter(hypotheses), list[Part](), [*line.warnings]
        for before, part in zip(["", *line.parts], line.parts, strict=False):
            if isinstance(part, str):
                parts.append(part)
                continue
            if isinstance(before, Segment) and self.route.pair[1] not in _UNSPACED_LANGUAGES:
                parts.append(" ")
            parts += self._restored(part, next(unused), warnings)
        return _Line(parts, line.ending, warnings)

    def _restored(
        self, segment: Segment, hypothesis: Hypothesis, warnings: list[str]
    ) -> list[Part]:
        """The translation or, if the model lost a stand-in, the stretches between them."""
        decoded = " ".join(self.route.vocabulary.decode(hypothesis.ids).split())
        text = unmask(decoded, segment.literals)
        if text is None:
            parts = self.segmenter.around_literals(segment)
            warnings += self._foreign_warnings(parts)
            return parts
        if not hypothesis.ended:
            warnings.append(f"the model was stopped in a loop on {_excerpt(segment.text)}")
        if not text:
            warnings.append(f"the model gave nothing for {_excerpt(segment.text)}, so it was kept")
        return [text or segment.text]

    def _foreign_warnings(self, parts: list[Part]) -> list[str]:
        lacks = self.route.vocabulary.lacks
        for part in parts:
            if isinstance(part, str) and any(map(lacks, filter(str.isalpha, set(part)))):
                return [f"{_excerpt(part)} is not in the model's alphabet, and was kept as it is"]
        return []


def _excerpt(text: str) -> str:
    return f"“{text[:40]}{'…' * (len(text) > 40)}”"
