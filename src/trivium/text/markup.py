"""HTML for results in notebooks. The user's text is always escaped."""

from html import escape


def marked(text: str, note: str) -> str:
    return f"<mark>{escape(text)}</mark> <small>{escape(note)}</small>"


def paragraph(html: str) -> str:
    return f'<p dir="auto" style="white-space: pre-wrap">{html}</p>'
