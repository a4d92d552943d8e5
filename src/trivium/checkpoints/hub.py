"""Fetching a model from the Hugging Face hub. One that was fetched whole needs no network again."""

from fnmatch import fnmatch
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import errors

from trivium.errors import ModelError
from trivium.files import cache

_SMALL_FILES = ("*.json", "*.txt", "*.model", "*.spm", "splitter.safetensors")
_WEIGHT_FORMATS = ("model*.safetensors", "pytorch_model*.bin")


def fetch(name: str) -> Path:
    """The folder of `owner/model` or `owner/model@revision`. Its name is the commit."""
    repo, _, revision = name.partition("@")
    cached = _cached_snapshot(repo, revision or None)
    if cached and _is_whole(cached):
        return cached
    try:
        return _download(repo, revision or None)
    except Exception as error:  # the hub's client passes on its HTTP library's errors too
        if cached and any(any(cached.glob(kind)) for kind in _WEIGHT_FORMATS):
            return cached
        raise ModelError(f"cannot get the model {name}: {_explain(error)}") from error


def _cached_snapshot(repo: str, revision: str | None) -> Path | None:
    try:
        config = hub.try_to_load_from_cache(repo, "config.json", revision=revision)
    except errors.HFValidationError:
        return None
    return Path(config).parent if isinstance(config, str) else None


def _is_whole(folder: Path) -> bool:
    """Other programs may have fetched only part of the snapshot, or removed part."""
    files = cache.load_json(cache.cache_path("hub", folder.name))
    return bool(files) and all((folder / file).exists() for file in files)


def _download(repo: str, revision: str | None) -> Path:
    names = [name for name in hub.list_repo_files(repo, revision=revision) if "/" not in name]
    files = [name for name in names if any(fnmatch(name, kind) for kind in _SMALL_FILES)]
    for pattern in _WEIGHT_FORMATS:
        if weights := [name for name in names if fnmatch(name, pattern)]:
            files += weights
            break
    folder = Path(hub.snapshot_download(repo, revision=revision, allow_patterns=files))
    cache.store_json(cache.cache_path("hub", folder.name), files)
    return folder


def _explain(error: Exception) -> str:
    advice = "Check the name, or give a folder that holds the model."
    match error:
        case errors.HFValidationError():
            return "there is no such folder, and it is not a Hugging Face id"
        case errors.GatedRepoError():
            return "it is gated. Accept its terms on huggingface.co and run `hf auth login`."
        case errors.RevisionNotFoundError():
            return "it has no such revision"
        case errors.RepositoryNotFoundError():
            return f"no such folder or public Hugging Face model. {advice}"
        case errors.OfflineModeIsEnabled():
            return "it is not a folder or in the cache, and HF_HUB_OFFLINE forbids a download"
        case errors.HfHubHTTPError() if error.response.status_code in (429, *range(500, 600)):
            return f"the hub answered {error.response.status_code}; try again later"
        case errors.HfHubHTTPError():
            return f"no such folder, and the hub answered {error.response.status_code}. {advice}"
        case OSError(strerror=str(reason)):
            return reason
    return (
        "it is not a folder or in the cache, and the hub cannot be reached. "
        "Connect once to download it, or give a folder that holds the model."
    )
