"""A BM25 index of passages, and its one file in the user's cache."""

import json
import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from trivium.answer.documents.passages import cut_passages, search_terms
from trivium.answer.documents.reading import Document, read_document
from trivium.errors import InputError
from trivium.files import cache
from trivium.text.words import Span

_MANIFEST = "documents.json"


class Hit(NamedTuple):
    name: str
    start: int
    end: int
    score: float


@dataclass(frozen=True)
class Indexed:
    signature: list[int]
    """Changes whenever the file does."""
    document: Document
    passages: list[Span]
    error: str = ""

    @classmethod
    def read(cls, path: Path, signature: list[int], encoding: str) -> Self:
        try:
            document = read_document(path, encoding)
        except InputError as error:
            return cls(signature, Document(""), [], str(error))
        return cls(signature, document, cut_passages(document.text))


@dataclass(frozen=True)
class Index:
    files: Mapping[str, Indexed]
    retriever: Any = None

    @classmethod
    def build(cls, files: Mapping[str, Indexed]) -> Self:
        import bm25s

        numbers: dict[str, int] = {}
        corpus = [
            [
                numbers.setdefault(term, len(numbers))
                for term in search_terms(file.document.text[a:b])
            ]
            for file in files.values()
            for a, b in file.passages
        ]
        if not numbers:
            return cls(files)
        retriever = bm25s.BM25(k1=0.9, b=0.4)  # as tuned for passages by Yang et al. 2017
        retriever.index((corpus, numbers), show_progress=False)
        return cls(files, retriever)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Empty if the entry is missing or damaged."""
        import bm25s

        with suppress(Exception), zipfile.ZipFile(path) as archive:
            files = {
                name: Indexed(**fields | {"document": Document(**fields["document"])})
                for name, fields in json.loads(archive.read(_MANIFEST)).items()
            }
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                archive.extractall(folder, [n for n in archive.namelist() if n != _MANIFEST])
                return cls(files, bm25s.BM25.load(folder, allow_pickle=False))
        return cls({})

    def save(self, path: Path) -> None:
        def write(draft: Path) -> None:
            with (
                zipfile.ZipFile(draft, "w") as archive,
                tempfile.TemporaryDirectory(dir=path.parent) as folder,
            ):
                archive.writestr(
                    _MANIFEST, json.dumps({n: asdict(x) for n, x in self.files.items()})
                )
                if self.retriever:
                    self.retriever.save(folder)
                for part in Path(folder).iterdir():
                    archive.write(part, part.name)

        cache.store(path, write)

    @cached_property
    def passages(self) -> list[tuple[str, int, int]]:
        return [(name, a, b) for name, file in self.files.items() for a, b in file.passages]

    @cached_property
    def n_characters(self) -> int:
        return sum(len(file.document.text) for file in self.files.values())

    def search(self, query: str, limit: int | None) -> list[Hit]:
        """The passages that share a term with the query, best first."""
        terms = list(dict.fromkeys(search_terms(query)))
        if not self.retriever or not (ids := self.retriever.get_tokens_ids(terms)):
            return []
        scores = self.retriever.get_scores_from_ids(ids)
        matching = np.flatnonzero(scores > 0)
        best = matching[np.argsort(-scores[matching], kind="stable")[:limit]]
        return [Hit._make((*self.passages[i], float(scores[i]))) for i in best.tolist()]
