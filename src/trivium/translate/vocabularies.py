"""Vocabularies of translators whose tokenizer is not a `tokenizer.json`."""

from collections.abc import Sequence
from typing import Any

import sentencepiece

from trivium.checkpoints import Checkpoint
from trivium.errors import ModelError
from trivium.text.tokenizer import without_surrogates

_MARIAN_SPECIALS = ("</s>", "<pad>", "<unk>")


class MarianVocabulary:
    """SentencePiece cuts the text; the ids come from `vocab.json`, not from SentencePiece."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.ids: dict[str, int] = checkpoint.read_json("vocab.json")
        separate = checkpoint.read_json("tokenizer_config.json").get("separate_vocabs")
        target_ids = checkpoint.read_json("target_vocab.json") if separate else self.ids
        try:
            self._source, self._target = (
                sentencepiece.SentencePieceProcessor(
                    model_proto=(checkpoint.folder / f).read_bytes()
                )
                for f in ("source.spm", "target.spm")
            )
            self._unknown = self.ids["<unk>"]
        except (OSError, RuntimeError, KeyError) as error:
            needed = "source.spm, target.spm and vocab.json"
            raise ModelError(f"{checkpoint.name} has no usable {needed}") from error
        self.unknown_id: int | None = self._unknown
        self._pieces = {
            i: piece for piece, i in target_ids.items() if piece not in _MARIAN_SPECIALS
        }

    def encode(self, text: str) -> list[int]:
        pieces = self._source.encode(without_surrogates(text), out_type=str)
        unknown = self._unknown
        return [unknown if p in _MARIAN_SPECIALS else self.ids.get(p, unknown) for p in pieces]

    def decode(self, ids: Sequence[int]) -> str:
        pieces = [self._pieces[i] for i in ids if i in self._pieces]
        # A piece of a joint vocabulary that this side's model lacks keeps its space marker.
        return self._target.decode_pieces(pieces).replace("▁", " ")


class TransformersVocabulary:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._control_ids = frozenset(tokenizer.all_special_ids)
        self.unknown_id: int | None = tokenizer.unk_token_id

    def encode(self, text: str) -> list[int]:
        ids = self._tokenizer.encode(
            without_surrogates(text), add_special_tokens=False, verbose=False
        )
        return [(self.unknown_id or 0) if i in self._control_ids else i for i in ids]

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(ids, skip_special_tokens=True)
