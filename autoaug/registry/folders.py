"""The few file operations that a registry needs, on a local folder or through fsspec.

`create` makes a whole file or finds it taken, and that is how writers agree. Only a deletion replaces one.
"""

import io
import os
import uuid
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import ClassVar, TypeVar
from urllib.parse import urlsplit

from autoaug.errors import RegistryError
from autoaug.registry.placing import finished_draft, place_exclusively

Item = TypeVar("Item")
Result = TypeVar("Result")


class Folder(ABC):
    """Paths are relative to the folder, with forward slashes."""

    location: str

    @abstractmethod
    def read(self, path: str, most: int) -> bytes | None:
        """Up to `most` bytes of a file, or None where there is none."""

    @abstractmethod
    def names(self, path: str) -> list[str]:
        """What a folder holds; nothing where there is no folder."""

    @abstractmethod
    def create(self, path: str, content: bytes) -> bool:
        """Make a whole file in one step. False if it exists."""

    @abstractmethod
    def replace(self, path: str, content: bytes) -> None:
        """Give a file new content. At no moment is its name free."""

    @abstractmethod
    def remove(self, path: str) -> None: ...

    @abstractmethod
    def modified(self, path: str) -> datetime: ...

    def map(self, read: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Many reads, in the way that is quickest here."""
        return [read(item) for item in items]

    def numbers(self, path: str) -> list[int]:
        """Each N for which the folder holds `N.json`, in rising order."""
        stems = (name[:-5] for name in self.names(path) if name.endswith(".json") and name[0] != "0")
        return sorted(int(stem) for stem in stems if stem.isascii() and stem.isdigit())

    def probe(self, path: str) -> None:
        """Raise unless this folder can be listed, and `create` does there what it promises."""
        with self._scratch_file(path) as probe:
            overwritten = self.create(probe, b"")
        if overwritten:
            raise RegistryError(
                f"The store at {self.location} ignores exclusive writes, so one writer could destroy "
                "another's version. Upgrade it, or name another with --registry."
            )
        self.names(path)

    def probe_replacing(self, path: str) -> None:
        """Raise unless a file in this folder can be replaced."""
        with self._scratch_file(path) as probe:
            self.replace(probe, b"")

    @contextmanager
    def _scratch_file(self, path: str) -> Iterator[str]:
        probe = f"{path}/.probe-{uuid.uuid4().hex}"
        self.create(probe, b"")
        try:
            yield probe
        finally:
            with suppress(RegistryError):  # Publishing needs no right to delete.
                self.remove(probe)

    @contextmanager
    def _explaining(self, action: str, path: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each store raises its own kinds, and many are no OSError.
            cause = str(getattr(error, "strerror", None) or error).rstrip(".")
            raise RegistryError(
                f"Can't {action} {path} in the registry at {self.location}: {cause}. "
                "Check the location and your access to it, or name another with --registry."
            ) from error


class LocalFolder(Folder):
    """Apart from fsspec, whose local files are neither atomic nor exclusive, and whose import is slow.

    Reading uses plain strings, since a Path for each of 5,000 versions costs as much as its file does.
    """

    # ruff: noqa: PTH111, PTH112, PTH123, PTH208

    def __init__(self, location: str) -> None:
        self.location = str(Path(os.path.expanduser(location)).absolute())

    def read(self, path: str, most: int) -> bytes | None:
        with (
            self._explaining("read", path),
            suppress(FileNotFoundError),
            open(f"{self.location}/{path}", "rb") as file,
        ):
            return file.read(min(most, os.fstat(file.fileno()).st_size))
        return None

    def names(self, path: str) -> list[str]:
        # A stray file among the folders holds nothing, but the registry itself must be a folder.
        stray = [NotADirectoryError] if os.path.isdir(self.location) else []
        with self._explaining("list", path), suppress(FileNotFoundError, *stray):
            return os.listdir(f"{self.location}/{path}")
        return []

    def create(self, path: str, content: bytes) -> bool:
        target = Path(self.location, path)
        with self._explaining("write", path):
            target.parent.mkdir(parents=True, exist_ok=True)
            with finished_draft(target, content) as draft:
                return place_exclusively(draft, target)

    def remove(self, path: str) -> None:
        with self._explaining("remove", path):
            Path(self.location, path).unlink(missing_ok=True)

    def replace(self, path: str, content: bytes) -> None:
        with self._explaining("replace", path):
            target = Path(self.location, path)
            with finished_draft(target, content) as draft:
                draft.replace(target)  # A link is itself replaced, so nothing outside the registry changes.

    def modified(self, path: str) -> datetime:
        with self._explaining("read", path):
            return datetime.fromtimestamp(Path(self.location, path).stat().st_mtime, UTC)


class RemoteFolder(Folder):
    # A remembered listing would hide what other writers have added.
    _options: ClassVar[dict[str, bool]] = {"use_listings_cache": False}
    _fix = "Give a folder, or a URL such as s3://bucket/policies."

    def __init__(self, location: str) -> None:
        import fsspec

        self.location = location.rstrip("/")
        try:
            if any(urlsplit(part).password for part in location.split("::")):
                raise RegistryError(
                    "The registry's URL holds a password, which runs and messages would repeat. "
                    "Put it in fsspec's configuration or the store's environment variables."
                )
            self.files, root = fsspec.url_to_fs(location, **self._options)
        except RegistryError:
            raise
        except Exception as error:  # Some stores connect at once, and each raises its own kinds.
            raise RegistryError(
                f"Can't open the registry at {location}: {str(error).rstrip('.')}. {self._fix}"
            ) from error
        self.root = root.rstrip("/")

    def read(self, path: str, most: int) -> bytes | None:
        with (
            self._explaining("read", path),
            suppress(FileNotFoundError),
            self.files.open(f"{self.root}/{path}", "rb") as file,
        ):
            return bytes(file.read(most))
        return None

    def names(self, path: str) -> list[str]:
        with self._explaining("list", path), suppress(FileNotFoundError):
            found = self.files.ls(f"{self.root}/{path}", detail=False)
            return [name.rstrip("/").rpartition("/")[2] for name in found]
        return []

    def create(self, path: str, content: bytes) -> bool:
        target = f"{self.root}/{path}"
        with self._explaining("write", path):
            if not self.files.async_impl:  # Object stores have no folders, and would make a misspelt bucket.
                self.files.makedirs(target.rpartition("/")[0], exist_ok=True)
            try:
                self.files.pipe_file(target, content, mode="create")  # On S3, a PUT with If-None-Match.
            except FileExistsError:
                return False
            except OSError:
                # Stores word a lost race in several ways, such as S3's 409 for a write under way.
                if self.files.exists(target):
                    return False
                raise
        return True

    def remove(self, path: str) -> None:
        with self._explaining("remove", path), suppress(FileNotFoundError):
            self.files.rm_file(f"{self.root}/{path}")

    def replace(self, path: str, content: bytes) -> None:
        with self._explaining("replace", path):
            self.files.pipe_file(f"{self.root}/{path}", content)

    def modified(self, path: str) -> datetime:
        with self._explaining("read the date of", path):
            time: datetime = self.files.modified(f"{self.root}/{path}")
            return time.astimezone(UTC)

    def map(self, read: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(16 if self.files.async_impl else 1) as pool:
            return list(pool.map(read, items))


class SftpFolder(RemoteFolder):
    """fsspec's own way to create a file here is neither atomic nor exclusive. SFTP's rename is both."""

    # It remembers no listings. A kept connection may have been dropped by the time a search publishes.
    _options = {"skip_instance_cache": True}
    _fix = "Check the address, and that the server accepts your SSH key."

    def __init__(self, location: str) -> None:
        super().__init__(location)
        weakref.finalize(self, self.files.client.close)

    def create(self, path: str, content: bytes) -> bool:
        target = PurePosixPath(f"{self.root}/{path}")
        draft, server = str(target.with_name(f".{uuid.uuid4().hex}")), self.files.ftp
        with self._explaining("write", path):
            self._make_folder(target.parent)
            try:
                server.putfo(io.BytesIO(content), draft)
                server.rename(draft, str(target))
            except OSError:  # The protocol has no code for a name that is taken.
                with suppress(OSError):
                    server.remove(draft)
                if self.files.exists(str(target)):
                    return False
                raise
        return True

    def replace(self, path: str, content: bytes) -> None:
        target = PurePosixPath(f"{self.root}/{path}")
        draft, server = str(target.with_name(f".{uuid.uuid4().hex}")), self.files.ftp
        with self._explaining("replace", path):
            try:
                server.putfo(io.BytesIO(content), draft)
                server.posix_rename(draft, str(target))  # OpenSSH's extension: a plain rename would refuse.
            finally:
                with suppress(OSError):
                    server.remove(draft)

    def modified(self, path: str) -> datetime:
        with self._explaining("read", path):
            return datetime.fromtimestamp(self.files.ftp.stat(f"{self.root}/{path}").st_mtime, UTC)

    def _make_folder(self, folder: PurePosixPath) -> None:
        if folder == folder.parent or self.files.exists(str(folder)):
            return
        self._make_folder(folder.parent)
        try:
            self.files.ftp.mkdir(str(folder))
        except OSError:
            if not self.files.isdir(str(folder)):  # Otherwise another writer has just made it.
                raise


def open_folder(location: str) -> Folder:
    if location.startswith(("sftp://", "ssh://")):
        return SftpFolder(location)
    path = location.removeprefix("file://").removeprefix("local://")
    return RemoteFolder(location) if "://" in path else LocalFolder(path)
