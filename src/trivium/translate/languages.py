"""Language codes, and the choice of a pair among those that a model has."""

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

import langcodes
from langcodes.registry_parser import parse_registry

from trivium.errors import InputError

Pair = tuple[str | None, str | None]
"""None is a side that the model does not state, which any language matches."""
_TAG = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,4}){0,2}")


class SeveralPairs(InputError):
    """What was asked for leaves more than one of the model's pairs."""

    pairs: Sequence[Pair] = ()


def normalise(code: str) -> str:
    """`FR`, `fr-CA`, `fra` and `fra_Latn` are all `fr`."""
    base = code.strip().replace("_", "-").partition("-")[0].lower()
    if not (2 <= len(base) <= 3 and base.isascii() and base.isalpha()):
        raise InputError(f"{code!r} is not a language code; use one like en, fr or pt-BR")
    if len(base) == 2:
        return base
    short = langcodes.Language.get(base).prefer_macrolanguage().language or base
    return "tl" if short == "fil" else short  # langcodes calls Tagalog fil; the hub calls it tl


@lru_cache(maxsize=1024)
def likely_script(code: str) -> str | None:
    """`Hant` for `zh-TW` and for `zho_Hant`, and `Hans` for `zh`."""
    try:
        return langcodes.Language.get(code).prefer_macrolanguage().maximize().script
    except ValueError:
        return None


def stated_languages(name: object) -> list[str | None]:
    """What a Marian checkpoint means by `fr`, `de+nl`, or a family such as `roa` or `ROMANCE`."""
    try:
        codes = [normalise(code) for code in str(name or "").split("+")]
    except InputError:
        return [None]
    return [None] if any(len(code) == 3 and code in _families() for code in codes) else [*codes]


def choose_pair(
    pairs: Collection[Pair], source: str | None, target: str | None, model: str
) -> Pair:
    """The one pair that agrees with what the user asked for."""
    wanted = source and normalise(source), target and normalise(target)
    matches = [pair for pair in pairs if agrees(pair, wanted)]
    if len(matches) == 1:
        return matches[0][0] or wanted[0], matches[0][1] or wanted[1]
    if matches:
        error = SeveralPairs(
            f"choose the languages with --from and --to; {model} has {listed(pairs)}"
        )
        error.pairs = matches
        raise error
    raise InputError(f"{model} does not translate {listed([wanted])}; it has {listed(pairs)}")


def agrees(pair: Pair, wanted: Pair) -> bool:
    return all(not asked or has in (None, asked) for asked, has in zip(wanted, pair, strict=True))


def listed(pairs: Collection[Pair]) -> str:
    if len(pairs) <= 12:
        return ", ".join(sorted(f"{a or 'any'} to {b or 'any'}" for a, b in pairs))
    sides = (", ".join(sorted({pair[i] or "any" for pair in pairs})) for i in (0, 1))
    return " to ".join(f"({side})" for side in sides)


@cache
def _families() -> frozenset[str]:
    entries = parse_registry()
    return frozenset(e["Subtag"] for e in entries if e.get("Scope") in ("collection", "special"))


def language_of(name: str, *, strict: bool = False) -> str | None:
    """The language that a column or key is named after, such as `FR`, `fr_CA` or `French`.

    Many short words are also codes, so `strict` wants two letters that are not capitalised.
    """
    name = name.strip()
    if code := _codes_by_name().get(name.casefold()):
        return code
    base = name.replace("_", "-").partition("-")[0]
    if not _TAG.fullmatch(name) or (base.lower() in ("id", "no") and strict):
        return None
    if strict and (base.istitle() or base.lower() not in _codes_by_name().values()):
        return None
    return normalise(name)


def english_name(code: str) -> str:
    return next((name.title() for name, own in _codes_by_name().items() if own == code), code)


@cache
def _codes_by_name() -> dict[str, str]:
    entries = (e for e in parse_registry() if e["Type"] == "language" and len(e["Subtag"]) == 2)
    return {
        name.partition(" (")[0].casefold(): entry["Subtag"]
        for entry in entries
        if "Deprecated" not in entry
        for name in entry["Description"]
    }
