"""Writing a Matplotlib figure."""

from pathlib import Path

from matplotlib.figure import Figure

from trivium.errors import InputError
from trivium.files.atomic import replacing


def save_plot(figure: Figure, path: Path) -> None:
    """In the format that the extension names."""
    try:
        with replacing(path) as draft:
            figure.savefig(draft, format=path.suffix[1:] or "png", dpi=120)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot write {path}: {reason}") from error


def literal(text: str) -> str:
    """A label that Matplotlib will not read as a formula."""
    return text.replace("$", r"\$")
