from dataclasses import dataclass
from html import escape

from trivium.text.markup import paragraph


@dataclass(frozen=True)
class Translation:
    text: str
    """As many lines as the source had."""
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return paragraph(escape(self.text)) + "".join(paragraph(escape(w)) for w in self.warnings)
