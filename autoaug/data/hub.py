"""The files of a data set on the Hugging Face Hub, through the Hub's own cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub as hub

from autoaug.data.folders import split_files
from autoaug.errors import DataError

_SECONDS_TO_ANSWER = 10


def fetch_files(repository: str, files: list[str]) -> list[Path]:
    """Files whose names are known. With all of them in the cache, the Hub is not asked."""
    cached = [hub.try_to_load_from_cache(repository, file, repo_type="dataset") for file in files]
    if all(isinstance(path, str) for path in cached):
        return [Path(str(path)) for path in cached]
    _list_files(repository)  # This fails at once where a download would keep trying.
    return _download(repository, files)


def fetch_splits(repository: str, part: str | None) -> tuple[dict[str, list[Path]], list[str]]:
    """The files of each split, and notes. Where the Hub does not answer, those in the cache serve."""
    source = f"The Hub data set {repository}"
    try:
        files = _list_files(repository)
    except DataError as failure:
        try:
            folder = Path(
                hub.snapshot_download(
                    repository, repo_type="dataset", local_files_only=True, allow_patterns=[]
                )
            )
        except (OSError, ValueError):
            raise failure from None
        splits = split_files(
            (path.relative_to(folder).as_posix() for path in folder.rglob("*")), source, part
        )
        note = f"The Hub did not answer, so the cached splits of {repository} were read: {', '.join(splits)}."
        return {split: [folder / file for file in files] for split, files in splits.items()}, [note]
    return {
        split: _download(repository, files) for split, files in split_files(files, source, part).items()
    }, []


def _list_files(repository: str) -> list[str]:
    with _explained(repository):
        return [
            file.rfilename for file in hub.dataset_info(repository, timeout=_SECONDS_TO_ANSWER).siblings or []
        ]


def _download(repository: str, files: list[str]) -> list[Path]:
    with _explained(repository):
        return [Path(hub.hf_hub_download(repository, file, repo_type="dataset")) for file in files]


@contextmanager
def _explained(repository: str) -> Iterator[None]:
    try:
        yield
    except hub.errors.RepositoryNotFoundError:
        raise DataError(
            f"{repository!r} is no file or folder here, and no data set on the Hub that you may read. "
            "Check the spelling; for a private or gated data set, run `hf auth login`."
        ) from None
    except Exception as error:  # The Hub's client lets through the errors of whichever HTTP library it uses.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].split(". ")[0].rstrip(".")
        raise DataError(
            f"{repository!r} is no file or folder here, and it can't be fetched from the Hub ({cause}). "
            "Check the spelling and the connection, or download its files and pass their folder."
        ) from None
