"""A model's folder, and what its files say about it."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from trivium.checkpoints import hub
from trivium.errors import ModelError
from trivium.files import cache
from trivium.settings import Task

ModelName = str | os.PathLike[str]

OWN_FILE = "trivium.json"
MODEL_FORMAT = 1

_HEADS: dict[str, Task] = {
    "ForQuestionAnswering": "answer",
    "ForTokenClassification": "tag",
    "ForConditionalGeneration": "translate",
    "GruTranslator": "translate",
    "MTModel": "translate",
    "T5WithLMHeadModel": "translate",
    "EncoderDecoderModel": "translate",
}


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    commit: str | None = None

    @classmethod
    def open(cls, model: ModelName) -> Self:
        name = os.fspath(model)
        path = Path(name).expanduser()
        if path.is_dir():
            return cls(name, path.resolve())
        if path.exists():
            raise ModelError(f"{name} is a file; a model is a folder with a config.json")
        if not isinstance(model, str) or name.startswith((".", "/", "~")):
            raise ModelError(f"there is no model folder {name}")
        folder = hub.fetch(name)
        return cls(name, folder, commit=folder.name)

    def read_json(self, file: str) -> dict[str, Any]:
        """Empty if the checkpoint has no such file."""
        try:
            content = json.loads((self.folder / file).read_bytes())
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            raise ModelError(f"{self.name}: cannot read {file}: {error}") from error
        if not isinstance(content, dict):
            raise ModelError(f"{self.name}: {file} does not hold a JSON object")
        return content

    @cached_property
    def config(self) -> dict[str, Any]:
        config = self.read_json("config.json")
        if "model_type" not in config:
            raise ModelError(f"{self.name} is not a model: it has no config.json with a model_type")
        return config

    @cached_property
    def own(self) -> dict[str, Any]:
        """What Trivium recorded when it trained the model; empty for any other model."""
        own = self.read_json(OWN_FILE)
        if own and own.get("format") not in range(1, MODEL_FORMAT + 1):
            raise ModelError(f"{self.name} was saved by a newer Trivium; upgrade to open it")
        return own

    @property
    def tasks(self) -> set[Task]:
        """The jobs that the model says it has a head for."""
        architectures = self.config.get("architectures") or []
        return {job for name in architectures for end, job in _HEADS.items() if name.endswith(end)}

    @property
    def label_names(self) -> list[str]:
        names = self.config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
        return [str(names.get(str(i), f"LABEL_{i}")) for i in range(len(names))]

    @cached_property
    def weight_files(self) -> list[Path]:
        for whole in ("model.safetensors", "pytorch_model.bin"):
            shards = self.read_json(f"{whole}.index.json").get("weight_map", {}).values()
            paths = [self.folder / Path(file).name for file in sorted(set(shards)) or [whole]]
            if all(path.is_file() for path in paths):
                return paths
        raise ModelError(f"{self.name} has no complete model.safetensors or pytorch_model.bin")

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the weights, the settings or the tokenizer do."""
        if self.commit:
            return self.commit
        described_by = ("*config.json", "*token*.json", "*vocab*", "merges.txt", "*.model", "*.spm")
        files = {path for pattern in described_by for path in self.folder.glob(pattern)}
        digests = [digest(path) for path in (*self.weight_files, *sorted(files)) if path.is_file()]
        return hashlib.sha256(repr(digests).encode()).hexdigest()

    def require(self, task: Task) -> None:
        """Refuse a model that says it was made for another job."""
        architectures, tasks = self.config.get("architectures"), self.tasks
        if task in tasks or not architectures:
            return
        if tasks:
            raise ModelError(f"{self.name} is a model for `{tasks.pop()}`, not for `{task}`")
        raise ModelError(
            f"{self.name} is a {architectures[0]}, with no head trained to {task}; "
            f"choose a model that was fine-tuned for this job, or run `trivium train {task}`"
        )


def digest(path: Path) -> str:
    """A hash of the file's content; for a large file, remembered until it is next written."""

    def compute() -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    stat = path.stat()
    if stat.st_size < 50_000_000:
        return compute()
    identity = str(path), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    return cache.remembered(cache.cache_path("digests", *identity), compute)
