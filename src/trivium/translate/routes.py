"""How a checkpoint is told its pair of languages, and how it wants to be searched."""

import logging
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trivium.checkpoints import Checkpoint
from trivium.checkpoints._foreign_names import GRU_TYPE
from trivium.checkpoints.tokenizer_files import transformers_tokenizer
from trivium.errors import ModelError
from trivium.text.packing import Tokens
from trivium.translate.languages import (
    Pair,
    choose_pair,
    likely_script,
    normalise,
    stated_languages,
)
from trivium.translate.search import SearchSettings
from trivium.translate.vocabularies import PairVocabulary, TransformersVocabulary, load_vocabulary

log = logging.getLogger("trivium")

_TASK = re.compile(r"translation_([a-z]{2,3})_to_([a-z]{2,3})")
_MARIAN_TARGET = re.compile(r">>([a-z]{2,3}(?:_\w+)?)<<")
_LANGUAGE_TOKEN = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}")  # NLLB, mBART


@dataclass(frozen=True)
class Route:
    pair: Pair
    vocabulary: PairVocabulary
    before: tuple[int, ...]
    after: tuple[int, ...]
    """The ids on either side of a source sentence."""
    search: SearchSettings

    def tokens(self, ids: list[int]) -> Tokens:
        return Tokens(np.array([*self.before, *ids, *self.after], np.int64))


def find_route(checkpoint: Checkpoint, source: str | None, target: str | None) -> Route:
    """A model that was trained here on one pair takes that pair, unless it is asked for another."""
    source, target = own_languages(checkpoint, source, target)
    if checkpoint.config["model_type"] in ("marian", GRU_TYPE):
        return _marian_route(checkpoint, source, target)
    if checkpoint.config["model_type"] == "t5":
        return _prefixed_route(checkpoint, load_vocabulary(checkpoint), source, target)
    return _foreign_route(checkpoint, source, target)


def own_languages(checkpoint: Checkpoint, source: str | None, target: str | None) -> Pair:
    own = checkpoint.own.get("source"), checkpoint.own.get("target")
    sides = zip((source, target), own, strict=True)
    if any(asked and known and normalise(asked) != normalise(known) for asked, known in sides):
        return source, target
    return source or own[0], target or own[1]


def _marian_route(checkpoint: Checkpoint, source: str | None, target: str | None) -> Route:
    vocabulary, stated = load_vocabulary(checkpoint), checkpoint.read_json("tokenizer_config.json")
    pieces = vocabulary.pieces(target=False).items()
    markers = {m[1]: i for i, piece in pieces if (m := _MARIAN_TARGET.fullmatch(piece))}
    marked: list[str | None] = [*map(normalise, markers)]
    targets = set(marked or stated_languages(stated.get("target_lang")))
    pairs = [(a, b) for a in stated_languages(stated.get("source_lang")) for b in targets]
    pair = choose_pair(pairs, source, target, checkpoint.name)
    before = (markers[_variety(list(markers), pair[1], target)],) if markers else ()
    search = _search_settings(checkpoint, {})
    return Route(pair, vocabulary, before, search.end_ids[:1], search)


def _prefixed_route(
    checkpoint: Checkpoint, vocabulary: PairVocabulary, source: str | None, target: str | None
) -> Route:
    listed = (checkpoint.config.get("task_specific_params") or {}).items()
    tasks: dict[Pair, dict[str, Any]] = {
        (normalise(m[1]), normalise(m[2])): task
        for name, task in listed
        if (m := _TASK.match(name))
    } or {(None, None): {}}
    pair = choose_pair(tasks, source, target, checkpoint.name)
    task = tasks.get(pair, {})
    prefix, search = _setting(checkpoint, task, "prefix") or "", _search_settings(checkpoint, task)
    if target and not prefix and not checkpoint.own:
        log.warning("%s states no languages, and cannot be told which to write", checkpoint.name)
    return Route(
        pair, vocabulary, tuple(vocabulary.encode(prefix.rstrip())), search.end_ids[:1], search
    )


def _foreign_route(checkpoint: Checkpoint, source: str | None, target: str | None) -> Route:
    tokenizer = transformers_tokenizer(checkpoint)
    vocabulary = TransformersVocabulary(tokenizer)
    markers = getattr(tokenizer, "lang_code_to_id", None) or {
        token: i
        for token, i in tokenizer.get_added_vocab().items()
        if _LANGUAGE_TOKEN.fullmatch(token)
    }
    prefix: tuple[int, ...]
    if markers:
        codes = set(map(normalise, markers))
        pair = choose_pair([(a, b) for a in codes for b in codes], source, target, checkpoint.name)
        tokenizer.src_lang = _variety(list(markers), pair[0], source)
        forced = markers[_variety(list(markers), pair[1], target)]
        prefix, search = (), _search_settings(checkpoint, {}, first_id=forced)
        if search.start_ids[0] not in search.end_ids:  # the first mBART starts from the language
            search = replace(search, start_ids=(forced,))
    else:
        route = _prefixed_route(checkpoint, vocabulary, source, target)
        pair, prefix, search = route.pair, route.before, route.search
    whole, inner = tokenizer.encode("a"), tokenizer.encode("a", add_special_tokens=False)
    at = whole.index(inner[0])
    return Route(pair, vocabulary, (*whole[:at], *prefix), tuple(whole[at + len(inner) :]), search)


def _variety(codes: list[str], language: str | None, asked: str | None) -> str:
    """The model's own code for a language: the one asked for if it has that, else the plainest."""
    exact = (asked or "").replace("-", "_").lower()
    if exact == "pt_br" and "pob" in codes:  # OPUS's own code for it
        return "pob"
    found = [code for code in codes if normalise(code) == language]
    script = likely_script(asked or language or "")

    def distance(code: str) -> tuple[bool, bool, bool, int, str]:
        is_other = code[:3] != exact[:3]  # prs and pes are both fa
        return code.lower() != exact, likely_script(code) != script, is_other, len(code), code

    return min(found, key=distance)


def _setting(checkpoint: Checkpoint, task: dict[str, Any], name: str) -> Any:
    places = checkpoint.read_json("generation_config.json"), task, checkpoint.config
    return next((place[name] for place in places if place.get(name) is not None), None)


def _search_settings(
    checkpoint: Checkpoint, task: dict[str, Any], first_id: int | None = None
) -> SearchSettings:
    def setting(name: str, default: Any = None) -> Any:
        value = _setting(checkpoint, task, name)
        return default if value is None else value

    start, end = setting("decoder_start_token_id", setting("pad_token_id")), setting("eos_token_id")
    if start is None or end is None:
        raise ModelError(f"{checkpoint.name} states no decoder_start_token_id or no eos_token_id")
    first_id = setting("forced_bos_token_id") if first_id is None else first_id
    end_ids = tuple(end) if isinstance(end, list) else (end,)
    banned = [*setting("bad_words_ids", []), *([i] for i in setting("suppress_tokens", []))]
    return SearchSettings(
        beam=setting("num_beams", 1),
        start_ids=(start,) if first_id is None else (start, first_id),
        end_ids=end_ids,
        banned=tuple(tuple(ids) for ids in banned if ids and tuple(ids) != end_ids),
        length_penalty=setting("length_penalty", 1.0),
        early_stopping=setting("early_stopping") is True,
    )
