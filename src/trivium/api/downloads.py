"""Public data sets, from their publishers."""

import filecmp
import re
import shutil
import sys
import tarfile
import tomllib
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cache
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from trivium.errors import InputError, TriviumError
from trivium.files.atomic import replacing
from trivium.files.cache import cache_path
from trivium.files.lines import FileName


class Source(NamedTuple):
    about: str
    licence: str
    checksums: dict[str, str]
    """By address; empty where the publisher may change the file."""
    keep: list[str]
    """For an archive, the names of the members that are wanted."""


@cache
def catalogue() -> list[dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("downloads.toml").read_text("utf-8"))["source"]


def find_source(name: str) -> Source:
    name = "tatoeba-en-fr" if name.lower() == "tatoeba" else name
    for entry in catalogue():
        if match := re.fullmatch(entry["pattern"], name, re.IGNORECASE | re.ASCII):
            # OPUS names a pair in alphabetical order; GitHub ignores letter case.
            parts = sorted(part.lower() for part in match.groups())
            checksums = {url.format(*parts): checksum for url, checksum in entry["files"].items()}
            keep = [member.format(*parts) for member in entry.get("keep", ())]
            return Source(entry["about"], entry["licence"], checksums, keep)
    names = ", ".join(entry["name"] for entry in catalogue())
    raise InputError(f"there is no data set {name}; names look like {names}")


def download(name: str, out: FileName | None = None, *, progress: bool = False) -> list[Path]:
    """The data set's files: in the cache, where they are fetched only once, or copied to `out`."""
    source = find_source(name)
    folder = cache_path("data", source.checksums)
    paths = [_fetch(url, checksum, folder, progress) for url, checksum in source.checksums.items()]
    if source.keep:
        paths = [path for archive in paths for path in _unpacked(archive, source.keep)]
    return paths if out is None else [_copied(path, Path(out)) for path in paths]


def _fetch(url: str, checksum: str, folder: Path, progress: bool) -> Path:
    import pooch

    log = pooch.get_logger()
    level, shown = log.level, progress and sys.stderr.isatty()
    log.setLevel("WARNING")
    try:
        name = url.rpartition("/")[2]
        return Path(pooch.retrieve(url, checksum or None, name, folder, progressbar=shown))
    except ValueError as error:
        raise TriviumError(f"{url} does not match its checksum, and was discarded") from error
    except OSError as error:
        if getattr(getattr(error, "response", None), "status_code", None) == 404:
            raise InputError(f"the publisher has nothing at {url}; check the name") from error
        reason = error.strerror or type(error).__name__
        raise TriviumError(f"cannot download {url} ({reason}); check the connection") from error
    finally:
        log.setLevel(level)


def _unpacked(archive: Path, keep: list[str]) -> Iterator[Path]:
    """Members are written under their last names only, so none can land outside the folder."""
    try:
        for member, content in _members(archive):
            path = archive.with_name(PurePosixPath(member.replace("\\", "/")).name)
            if any(fnmatch(path.name, wanted) for wanted in keep):
                if not path.exists():
                    with replacing(path) as draft, draft.open("wb") as written:
                        shutil.copyfileobj(content, written)
                yield path
    except (zipfile.BadZipFile, tarfile.TarError) as error:
        archive.unlink()
        raise TriviumError(f"{archive.name} came damaged, and was discarded; try again") from error


def _members(archive: Path) -> Iterator[tuple[str, Any]]:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            yield from ((x.filename, zipped.open(x)) for x in zipped.infolist() if not x.is_dir())
    else:
        with tarfile.open(archive) as tarred:
            yield from ((x.name, tarred.extractfile(x)) for x in tarred if x.isfile())


def _copied(path: Path, folder: Path) -> Path:
    copy = folder / path.name
    if copy.exists() and not filecmp.cmp(path, copy, shallow=False):
        raise InputError(f"{copy} exists and is different; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(copy) as draft:
        shutil.copyfile(path, draft)
    return copy
