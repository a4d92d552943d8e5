import logging
import threading
import time
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from trivium.answer.documents.index import Hit, Index, Indexed
from trivium.answer.documents.passages import PASSAGE_BYTES
from trivium.answer.documents.reading import READABLE_SUFFIXES, Document
from trivium.answer.results import Coverage
from trivium.errors import InputError
from trivium.files import cache
from trivium.files.folders import visible_files
from trivium.files.lines import FileName, TextFile
from trivium.settings import require_positive

log = logging.getLogger("trivium")

PASSAGES = 10
_UNREAD_FORMATS = (".doc", ".epub", ".odt", ".ppt", ".pptx", ".rtf", ".xls", ".xlsx", ".zip")
_SLOW_SCAN_SECONDS = 0.02
"""A folder that takes longer than this to look through is looked through less often."""
_MATCH_WEIGHT = 4.0
"""The logits that a passage with no match at all would lose against the best-matching one."""


class Excerpt(NamedTuple):
    """Text for the network to read."""

    name: str | None
    text: str
    origin: int = 0
    prior: float = 0.0
    """Added to the logit of every span in it."""
    document: Document | None = None


class Documents:
    """Files and folders. For each question, the model reads the `passages` that match it best.

    With `passages=None` it reads everything. The files are looked at again for every question.
    """

    def __init__(
        self, *paths: FileName, passages: int | None = PASSAGES, encoding: str = "utf-8"
    ) -> None:
        if not paths:
            raise InputError("give at least one file or folder")
        if passages is not None:
            require_positive("passages", passages)
        self.paths = tuple(Path(path).expanduser() for path in paths)
        self.passages, self.encoding = passages, encoding
        self.skipped: list[str] = []
        """What could not be read, and why."""
        places = [(str(path), str(path.resolve())) for path in self.paths]
        self._entry = cache.cache_path(
            "documents", places, encoding, version("trivium"), PASSAGE_BYTES
        )
        self._index, self._next_scan = Index.load(self._entry), 0.0
        self._lock = threading.Lock()
        self.index()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Documents, *self.paths, passages=self.passages, encoding=self.encoding), ()

    def __repr__(self) -> str:
        return f"<Documents in {', '.join(map(str, self.paths))}>"

    @property
    def names(self) -> list[str]:
        return list(self._index.files)

    def text(self, name: str) -> str:
        """The text that an answer's offsets count in, by the answer's `document`."""
        return self._index.files[name].document.text

    def select(self, question: str) -> tuple[list[Excerpt], Coverage]:
        index = self.index()
        is_small = index.n_characters <= (self.passages or 0) * PASSAGE_BYTES
        if self.passages is None or (is_small and not any(map(Path.is_dir, self.paths))):
            hits = [Hit(name, 0, len(x.document.text), 1) for name, x in index.files.items()]
            n_read = len(index.passages)
        else:
            hits = index.search(question, self.passages)
            n_read = len(hits)
        excerpts, best = [], max((hit.score for hit in hits), default=1)
        for name, start, end, score in _merged(hits):
            document, prior = index.files[name].document, _MATCH_WEIGHT * (score / best - 1)
            excerpts.append(Excerpt(name, document.text[start:end], start, prior, document))
        return excerpts, Coverage(n_read, len(index.passages), len(index.files), len(self.skipped))

    def index(self) -> Index:
        """Up to date with the files."""
        with self._lock:
            if (started := time.monotonic()) >= self._next_scan:
                skipped: list[str] = []
                signatures = dict(self._scan(skipped))
                took = time.monotonic() - started
                self._update(signatures, skipped)
                self._next_scan = time.monotonic() + 20 * took * (took > _SLOW_SCAN_SECONDS)
            return self._index

    def _scan(self, skipped: list[str]) -> Iterator[tuple[str, list[int]]]:
        def skip(path: Path, reason: str) -> None:
            skipped.append(f"{path}: {reason}")

        for root in self.paths:
            if not root.exists():
                raise InputError(f"cannot read {root}: there is no such file or folder")
            for path in visible_files(root, skip) if root.is_dir() else [root]:
                suffix = TextFile(path).suffix
                if suffix in _UNREAD_FORMATS or (path != root and suffix not in READABLE_SUFFIXES):
                    skip(path, f"{suffix} files are not read")
                    continue
                try:
                    stat = path.stat()
                except OSError as error:
                    skip(path, f"it cannot be read: {error.strerror}")
                else:
                    yield str(path), [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]

    def _update(self, signatures: dict[str, list[int]], skipped: list[str]) -> None:
        known = self._index.files
        if signatures != {name: file.signature for name, file in known.items()}:
            self._index = Index.build({
                name: known[name]
                if name in known and known[name].signature == signature
                else Indexed.read(Path(name), signature, self.encoding)
                for name, signature in signatures.items()
            })  # fmt: skip
            self._index.save(self._entry)
        for name, file in self._index.files.items():
            skipped += (
                [file.error] if file.error else [f"{name}: {p}" for p in file.document.problems]
            )
        if not self._index.passages and (skipped or any(map(Path.is_dir, self.paths))):
            where = ", ".join(map(str, self.paths))
            raise InputError("; ".join([f"there is no text to read in {where}", *skipped[:5]]))
        for message in sorted(set(skipped) - set(self.skipped)):
            log.warning("skipped %s", message)
        self.skipped = skipped


def _merged(hits: list[Hit]) -> list[Hit]:
    """Passages that overlap become one, so that no text is read twice."""
    merged: list[Hit] = []
    for hit in sorted(hits):
        if merged and merged[-1].name == hit.name and hit.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=hit.end, score=max(hit.score, merged[-1].score))
        else:
            merged.append(hit)
    return merged
