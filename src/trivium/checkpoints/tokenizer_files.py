"""Loading a checkpoint's tokenizer, without `transformers` where that can be done."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import tokenizers

from trivium.checkpoints.checkpoint import Checkpoint
from trivium.errors import ModelError
from trivium.files import cache
from trivium.text.tokenizer import Tokenizer


def load_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    if (checkpoint.folder / "tokenizer.json").exists():
        return read_tokenizer(checkpoint, "tokenizer.json")

    converted = cache.cache_path("tokenizers", checkpoint.fingerprint)
    with suppress(Exception):
        return Tokenizer(tokenizers.Tokenizer.from_file(str(converted)))
    backend = getattr(transformers_tokenizer(checkpoint), "backend_tokenizer", None)
    if backend is None:
        raise ModelError(f"{checkpoint.name} has a tokenizer that cannot give character offsets")
    cache.store(converted, lambda draft: draft.write_text(backend.to_str(), encoding="utf-8"))
    return Tokenizer(backend)


def read_tokenizer(checkpoint: Checkpoint, file: str) -> Tokenizer:
    try:
        return Tokenizer(tokenizers.Tokenizer.from_file(str(checkpoint.folder / file)))
    except Exception as error:  # the library raises nothing narrower
        raise ModelError(f"{checkpoint.name}: cannot read {file}: {error}") from error


def transformers_tokenizer(checkpoint: Checkpoint) -> Any:
    # With no files, transformers would make up a vocabulary of special tokens alone.
    if not any(
        any(checkpoint.folder.glob(kind)) for kind in ("tokenizer.json", "vocab*", "*.model")
    ):
        raise ModelError(f"{checkpoint.name} has no tokenizer files")
    with loading_with_transformers(checkpoint) as transformers:
        return transformers.AutoTokenizer.from_pretrained(
            checkpoint.folder, trust_remote_code=False
        )


@contextmanager
def loading_with_transformers(checkpoint: Checkpoint) -> Iterator[Any]:
    """The `transformers` module, with its errors made into one line."""
    try:
        with quiet_transformers() as transformers:
            yield transformers
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"transformers cannot load {checkpoint.name}: {reason}") from error


@contextmanager
def quiet_transformers() -> Iterator[Any]:
    import transformers  # takes seconds, so only when it is needed

    logging = transformers.utils.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
