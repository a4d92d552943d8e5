"""Users' text for notebooks and terminals, where it must stay text."""

import re
from html import escape

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    """Without the control characters that would be commands to a terminal."""
    return _CONTROLS.sub(" ", text)


def marked(text: str, note: str) -> str:
    return f"<mark>{escape(text)}</mark> <small>{escape(note)}</small>"


def paragraph(html: str) -> str:
    return f'<p dir="auto" style="white-space: pre-wrap">{html}</p>'
