from pathlib import Path
from typing import Annotated

from rich.text import Text
from typer import Argument, Option

from trivium.cli.output import say, writing


def data(
    name: Annotated[
        str | None, Argument(help="What to download; leave it out for the list.")
    ] = None,
    out: Annotated[Path | None, Option(help="Copy the files to this folder too.")] = None,
) -> None:
    """Download a public data set from its publisher, and print where its files are.

    Example: trivium data UD_English-EWT --out ewt
    """
    from trivium.api.downloads import catalogue, download, find_source

    with writing(None) as listing:
        if name is None:
            for entry in catalogue():
                listing.show(Text.assemble((entry["name"].ljust(16), "bold"), entry["about"]))
            return
        source = find_source(name)
        say(f"{source.about}\nLicence: {source.licence}", "dim")
        for path in download(name, out, progress=True):
            listing.write(f"{path}\n")
