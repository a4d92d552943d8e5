"""The translation peer. It gets the same sentences, already tokenised, and the same beam."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.contenders import Run, Work
from trivium.text.packing import Tokens


class CTranslate2:
    name = "CTranslate2 int8"

    def convert(self, work: Work, folder: Path) -> None:
        from ctranslate2.converters import TransformersConverter

        TransformersConverter(str(work.folder)).convert(
            str(folder), quantization="int8", force=True
        )

    def set_ups(self, work: Work, folder: Path) -> Iterator[tuple[str, Run]]:
        import ctranslate2

        pieces = json.loads((folder / "shared_vocabulary.json").read_bytes())
        ids = {piece: i for i, piece in enumerate(pieces)}
        n_streams = 1 if work.lone else work.n_threads
        translator = ctranslate2.Translator(
            str(folder),
            compute_type="int8",
            inter_threads=n_streams,
            intra_threads=work.n_threads // n_streams,
        )

        def run(batch_size: int, sequences: list[Tokens]) -> list[list[int]]:
            sources = [[pieces[i] for i in tokens.ids.tolist()] for tokens in sequences]
            forced = work.references and [
                [pieces[i] for i in work.references[tokens.ids.tobytes()]] for tokens in sequences
            ]
            results = translator.translate_batch(
                sources, forced, max_batch_size=batch_size, beam_size=work.beam
            )
            return [[ids[piece] for piece in result.hypotheses[0]] for result in results]

        for batch_size in (1,) if work.lone else (8, 16, 32, 64, 128):
            yield f"batches of {batch_size}", partial(run, batch_size)


TRANSLATION_PEERS = (CTranslate2(),)
