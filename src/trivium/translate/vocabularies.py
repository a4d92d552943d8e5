"""A translator's vocabulary, which has a source side and a target side."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol

import sentencepiece
from tokenizers.models import WordLevel

from trivium.checkpoints import Checkpoint
from trivium.checkpoints.tokenizer_files import load_tokenizer, read_tokenizer
from trivium.errors import ModelError
from trivium.text.tokenizer import Vocabulary, without_surrogates

END, UNKNOWN, PADDING = "</s>", "<unk>", "<pad>"
TARGET_TOKENIZER = "target_tokenizer.json"

Encoded = tuple[Iterable[list[int]], Iterable[list[int]]]


class PairVocabulary(Vocabulary, Protocol):
    """`encode` is for the source, and `decode` for the target."""

    has_whole_words: bool = False

    def encode_pairs(self, sources: list[str], targets: list[str]) -> Encoded: ...

    def pieces(self, *, target: bool) -> dict[int, str]: ...

    def lacks(self, char: str) -> bool:
        """Whether the model would lose or garble this character of the source."""
        return self.unknown_id in self.encode(char)


def load_vocabulary(checkpoint: Checkpoint) -> PairVocabulary:
    is_marian = checkpoint.config["model_type"] != "t5"
    if is_marian and not (checkpoint.folder / "tokenizer.json").exists():
        return MarianVocabulary(checkpoint)
    return TokenizerVocabulary(checkpoint)


class MarianVocabulary(PairVocabulary):
    """SentencePiece cuts the text; the ids come from `vocab.json`, not from SentencePiece."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        source_ids = checkpoint.read_json("vocab.json")
        separate = checkpoint.read_json("tokenizer_config.json").get("separate_vocabs")
        target_ids = checkpoint.read_json("target_vocab.json") if separate else source_ids
        try:
            self._source, self._target = (
                _MarianSide((checkpoint.folder / file).read_bytes(), ids)
                for file, ids in (("source.spm", source_ids), ("target.spm", target_ids))
            )
        except (OSError, RuntimeError, KeyError) as error:
            needed = "source.spm, target.spm and vocab.json"
            raise ModelError(f"{checkpoint.name} has no usable {needed}") from error
        self.unknown_id = self._source.unknown_id

    def encode(self, text: str) -> list[int]:
        return self._source.numbered(
            self._source.model.encode(without_surrogates(text), out_type=str)
        )

    def encode_pairs(self, sources: list[str], targets: list[str]) -> Encoded:
        source, target = self._source, self._target
        return (
            map(source.numbered, source.model.encode(sources, out_type=str)),
            map(target.numbered, target.model.encode(targets, out_type=str)),
        )

    def decode(self, ids: Sequence[int]) -> str:
        known = self._target.pieces
        pieces = [known[i] for i in ids if i in known and known[i] in self._target.ids]
        # A piece of a joint vocabulary that this side's model lacks keeps its space marker.
        return self._target.model.decode_pieces(pieces).replace("▁", " ")

    def pieces(self, *, target: bool) -> dict[int, str]:
        return (self._target if target else self._source).pieces

    def lacks(self, char: str) -> bool:
        """A character that falls back to bytes was too rare in training to be copied."""
        model = self._source.model
        return super().lacks(char) or any(
            map(model.is_byte, model.encode(without_surrogates(char)))
        )


class _MarianSide:
    def __init__(self, model: bytes, ids: dict[str, int]) -> None:
        self.model = sentencepiece.SentencePieceProcessor(model_proto=model)
        self.unknown_id = ids[UNKNOWN]
        self.pieces = {i: piece for piece, i in ids.items()}
        self.ids = {piece: i for piece, i in ids.items() if piece not in (END, UNKNOWN, PADDING)}

    def numbered(self, pieces: list[str]) -> list[int]:
        return [self.ids.get(piece, self.unknown_id) for piece in pieces]


class TokenizerVocabulary(PairVocabulary):
    """T5's subwords, or the whole words of a model trained here."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._source = self._target = load_tokenizer(checkpoint)
        if (checkpoint.folder / TARGET_TOKENIZER).exists():
            self._target = read_tokenizer(checkpoint, TARGET_TOKENIZER)
        self.unknown_id = self._source.unknown_id
        self.has_whole_words = isinstance(self._source.backend.model, WordLevel)

    def encode(self, text: str) -> list[int]:
        return self._source.encode(text)

    def encode_pairs(self, sources: list[str], targets: list[str]) -> Encoded:
        return self._source.encode_many(sources), self._target.encode_many(targets)

    def decode(self, ids: Sequence[int]) -> str:
        return self._target.decode(ids)

    def pieces(self, *, target: bool) -> dict[int, str]:
        backend = (self._target if target else self._source).backend
        return {i: piece for piece, i in backend.get_vocab().items()}

    def lacks(self, char: str) -> bool:
        """A vocabulary of whole words has few letters as words of their own."""
        return super().lacks(char) and not {char, char.lower()} & self._alphabet

    @cached_property
    def _alphabet(self) -> set[str]:
        pieces = self.pieces(target=False).values()
        return {char for piece in pieces if not piece.startswith("<") for char in piece}


class TransformersVocabulary(PairVocabulary):
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._control_ids = frozenset(tokenizer.all_special_ids)
        self.unknown_id = tokenizer.unk_token_id

    def encode(self, text: str) -> list[int]:
        ids = self._tokenizer.encode(
            without_surrogates(text), add_special_tokens=False, verbose=False
        )
        return [(self.unknown_id or 0) if i in self._control_ids else i for i in ids]

    def encode_pairs(self, sources: list[str], targets: list[str]) -> Encoded:
        return map(self.encode, sources), map(self.encode, targets)

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(ids, skip_special_tokens=True)

    def pieces(self, *, target: bool) -> dict[int, str]:
        return {i: piece for piece, i in self._tokenizer.get_vocab().items()}
