"""`translation_xx_to_yy`. Each input is one sequence: it is not split, and nothing is protected."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from trivium.api.pipelines.calls import Keywords, Pipeline, in_the_same_form
from trivium.errors import InputError
from trivium.files.memory import rows_of
from trivium.runtime.engine import Job
from trivium.runtime.predictor import require_text
from trivium.translate.decoding import decode

_ATTACHED = (".", "?", "!", ",", "n't", "'m", "'s", "'ve", "'re")


class TranslateKeywords(Keywords):
    src_lang: str | None = None
    tgt_lang: str | None = None
    num_beams: int | None = Field(None, ge=1, le=32)
    max_length: int | None = Field(None, ge=2)
    max_new_tokens: int | None = Field(None, ge=1)
    length_penalty: float | None = Field(None, ge=-10, le=10)
    early_stopping: bool | None = None
    truncation: bool | Literal["do_not_truncate", "longest_first", "only_first"] = False
    clean_up_tokenization_spaces: bool = False
    do_sample: Literal[False] = False
    num_return_sequences: Literal[1] = 1


class TranslatePipeline(Pipeline):
    keywords = TranslateKeywords

    def __call__(self, inputs: Any, **keywords: Any) -> Any:
        inputs, settled = [inputs] if isinstance(inputs, str) else inputs, self._settle(keywords)
        results = self._translate(rows_of(inputs), settled)
        return in_the_same_form(
            inputs, results if isinstance(inputs, list | tuple) else ([x] for x in results)
        )

    def _translate(
        self, texts: Iterable[Any], keywords: TranslateKeywords
    ) -> Iterator[dict[str, str]]:
        translator = self.predictor.for_pair(keywords.src_lang, keywords.tgt_lang)
        route, engine = translator.route, translator.engine
        room = engine.network.max_tokens - len(route.before) - len(route.after)
        changes: Any = {
            "beam": keywords.num_beams,
            "max_tokens": keywords.max_new_tokens
            or (keywords.max_length and keywords.max_length - 1),
            "length_penalty": keywords.length_penalty,
            "early_stopping": keywords.early_stopping,
        }
        search = replace(translator.search, **{k: v for k, v in changes.items() if v is not None})

        def job(text: Any) -> Job[None]:
            require_text("`inputs`", text)
            ids = route.vocabulary.encode(text)
            if len(ids) > room and keywords.truncation in (False, "do_not_truncate"):
                raise InputError(
                    f"`inputs` has {len(ids)} tokens and the model reads {room}; give "
                    "`truncation`, or use Trivium's own translator, which splits sentences"
                )
            return None, [route.tokens(ids[:room])]

        for _, [hypothesis] in decode(engine, search, map(job, texts)):
            text = route.vocabulary.decode(hypothesis.ids)
            for mark in _ATTACHED if keywords.clean_up_tokenization_spaces else ():
                text = text.replace(" " + mark, mark)
            yield {"translation_text": text}
