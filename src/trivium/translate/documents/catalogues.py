"""Message catalogues: JSON, PO and XLIFF. Translations that are there already are kept."""

import copy
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from trivium.errors import InputError, TriviumError
from trivium.files.lines import TextFile
from trivium.translate.documents.units import (
    Piece,
    Translate,
    Unit,
    is_prose,
    marked_up,
    split_markup,
)

_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"(\s*:)?')
_MESSAGE_MARKUP = re.compile(r"</?[A-Za-z0-9][^<>]*>|&#?\w+;|\t|\$t\([^()]*\)")
_IDENTIFIER = re.compile(r"(?=[!-~]+$)(?:\S*(?:\w[_/\\.]\w|[a-z][A-Z]|\d)\S*|#\w+)")
_NATIVE_CODES = ("bpt", "ept", "it", "ph")


def json_pieces(source: str, line: int) -> Iterator[Piece]:
    """Keys, numbers and layout stay, and so do values that are identifiers or paths."""
    position = 0
    for match in _JSON_STRING.finditer(source):
        if not match[1] and not _IDENTIFIER.fullmatch(value := json.loads(match[0])):
            line += source.count("\n", position, match.start())
            stretches = split_markup(_MESSAGE_MARKUP, value)
            unit = marked_up(((_in_json(x) if m else x, m) for x, m in stretches), line, _in_json)
            yield from (source[position : match.start() + 1], unit)
            position = match.end() - 1
    yield source[position:]


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def translate_po(source: str, file: TextFile, translate: Translate) -> Iterator[tuple[int, str]]:
    import polib

    try:
        catalogue = polib.pofile(source + "\n", wrapwidth=0)  # with no line end, it might be a path
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is not a PO file: {error}") from error
    wanted = [
        (entry, form, entry.msgid_plural if form or len(entry.msgstr_plural) == 1 else entry.msgid)
        for entry in catalogue
        for form, given in (entry.msgstr_plural or {None: entry.msgstr}).items()
        if not given and not entry.obsolete
    ]
    units = [marked_up(split_markup(_MESSAGE_MARKUP, x), entry.linenum) for entry, _, x in wanted]
    catalogue.metadata["Content-Type"] = "text/plain; charset=UTF-8"

    def fill(i: int, unit: Unit, text: str) -> None:
        entry, form, _ = wanted[i]
        if form is None:
            entry.msgstr = unit.written(text)
        else:
            entry.msgstr_plural[form] = unit.written(text)
        if unit.is_doubtful and not entry.fuzzy:
            entry.flags.append("fuzzy")

    return _filled_in(units, translate, fill, lambda: str(catalogue))


def translate_xliff(
    file: TextFile, translate: Translate, language: str | None
) -> Iterator[tuple[int, str]]:
    """Versions 1.2 and 2. Each `source` without a `target` gets one."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        with file.open() as binary:
            tree = etree.parse(binary, parser)
    except etree.XMLSyntaxError as error:
        raise file.error(error.lineno or 1, f"not valid XML ({error.msg})") from error
    if tree.xpath("local-name(/*) != 'xliff'") or next(tree.iter(etree.Entity), None) is not None:
        raise InputError(f"{file} is not XLIFF, or it uses XML entities, which are never loaded")

    root = tree.getroot()
    is_new = root.get("version", "").startswith("2")
    for holder in ([root] if is_new else root.iter("{*}file")) if language else ():
        name = "trgLang" if is_new else "target-language"
        holder.set(name, holder.get(name) or language)
    sources = [x for x in tree.iter("{*}source") if _needs_translating(x)]
    units = [marked_up(_xliff_stretches(x), x.sourceline) for x in sources]

    def fill(i: int, unit: Unit, text: str) -> None:
        source, target = sources[i], copy.deepcopy(sources[i])
        target.tag = source.tag.removesuffix("source") + "target"
        target.attrib.pop("{http://www.w3.org/XML/1998/namespace}lang", None)
        if is_prose(unit):
            _set_texts(target, unit, text)
        if unit.is_doubtful and is_new:
            source.getparent().attrib.update({"state": "initial", "subState": "trivium:doubtful"})
        elif unit.is_doubtful:
            target.set("state", "needs-review-translation")
        if (empty := source.getparent().find("{*}target")) is not None:
            target.tail = empty.tail
            source.getparent().replace(empty, target)
        else:
            source.addnext(target)

    def written() -> str:
        return etree.tostring(tree, encoding="UTF-8", xml_declaration=True).decode() + "\n"

    return _filled_in(units, translate, fill, written)


def _filled_in(
    units: list[Unit], translate: Translate, fill: Callable[[int, Unit, str], None],
    written: Callable[[], str],
) -> Iterator[tuple[int, str]]:  # fmt: skip
    """If the work is stopped, the catalogue so far still comes out, and can be given again."""
    reached = 0
    try:
        for i, (unit, text) in enumerate(zip(units, translate(units), strict=True)):
            fill(i, unit, text)
            reached = unit.line
    except (KeyboardInterrupt, SystemExit, TriviumError):
        if reached:
            yield reached, written()
        raise
    yield 0, written()


def _needs_translating(source: Any) -> bool:
    parent, target = source.getparent(), source.getparent().find("{*}target")
    stated = (x.get("translate") for x in source.iterancestors() if x.get("translate"))
    is_message = parent.tag.rpartition("}")[2] in ("trans-unit", "segment")
    is_empty = target is None or not (len(target) or (target.text or "").strip())
    return is_message and is_empty and next(stated, "yes") != "no"


def _slots(element: Any) -> Iterator[tuple[Any, str]]:
    """The places, between its inline elements, where an element holds text."""
    yield element, "text"
    for child in element:
        is_code = not isinstance(child.tag, str) or child.tag.rpartition("}")[2] in _NATIVE_CODES
        if not is_code and (child.text or len(child)):
            yield from _slots(child)
        yield child, "tail"


def _xliff_stretches(source: Any) -> Iterator[tuple[str, bool]]:
    for i, slot in enumerate(_slots(source)):
        yield "\0" * bool(i), True
        yield getattr(*slot) or "", False


def _set_texts(target: Any, unit: Unit, translation: str) -> None:
    texts = unit.shield.restore(translation).split("\0")  # markup keeps its order
    for slot, text in zip(list(_slots(target)), texts, strict=True):
        setattr(*slot, text)
