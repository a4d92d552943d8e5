"""Translation memories in TMX 1.4."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from trivium.errors import InputError
from trivium.files.lines import TextFile

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NATIVE_CODES = ("bpt", "ept", "it", "ph", "ut")
"""These hold the original document's markup, not text."""


def read_units(file: TextFile) -> Iterator[tuple[str | None, dict[str, str]]]:
    """Each unit's id, and its text by language code. XML names its own encoding."""
    try:
        with file.open() as binary:
            body = Element("body")
            for event, element in iterparse(binary, ("start", "end")):
                if event == "start" and _name(element) == "body":
                    body = element
                elif event == "end" and _name(element) == "tu":
                    yield element.get("tuid"), dict(_variants(element))
                    body.clear()
    except ParseError as error:
        raise file.error(error.position[0], f"not valid XML ({error})") from error
    except DefusedXmlException as error:
        raise InputError(f"{file} declares XML entities, which are never loaded") from error
    except InputError:
        raise
    except (LookupError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {file}: {error}") from error


def _variants(unit: Element) -> Iterator[tuple[str, str]]:
    for variant in unit.iterfind("{*}tuv"):
        if (segment := variant.find("{*}seg")) is not None:
            yield variant.get(_LANGUAGE) or variant.get("lang") or "", _text(segment)


def _text(element: Element) -> str:
    inner = (("" if _name(c) in _NATIVE_CODES else _text(c)) + (c.tail or "") for c in element)
    return (element.text or "") + "".join(inner)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]
