"""A registry's synonym tables, each stored once under the hash of its content.

A table may be removed just as a search publishes a version that needs it. So the search looks for the table
again after it has written the version, and the remover looks at the versions again after it has taken the
table away. One of them puts it back. Meanwhile, and if the remover is killed, readers find a spare copy.
"""

from collections.abc import Callable

from autoaug.edits.lexicon import Lexicon
from autoaug.registry import formats
from autoaug.registry.folders import Folder
from autoaug.registry.formats import DamagedError, MissingError
from autoaug.registry.layout import LEXICONS, lexicon_place

_SPARE = ".spare"


class Lexicons:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def digests(self) -> set[str]:
        return {name.removesuffix(_SPARE) for name in self._folder.names(LEXICONS)}

    def read(self, digest: str) -> Lexicon:
        what = f"The synonym table {self._folder.location}/{lexicon_place(digest)}"
        if (content := self._content(digest)) is None:
            raise MissingError(f"{what} is missing. Restore it, or import an exported policy that holds it.")
        return formats.decode_lexicon(content, digest, what)

    def store(self, lexicon: Lexicon) -> None:
        """Add the table, or mend it."""
        try:
            self.read(lexicon.digest)
        except DamagedError:
            self._folder.remove(lexicon_place(lexicon.digest))
        except MissingError:
            pass
        self.put_back(lexicon)

    def put_back(self, lexicon: Lexicon) -> None:
        if lexicon.digest not in self._folder.names(LEXICONS):
            content = lexicon.to_bytes()
            formats.decode_lexicon(content, lexicon.digest, "The synonym table to store")
            self._folder.create(lexicon_place(lexicon.digest), content)

    def remove(self, digest: str, is_needed: Callable[[str], bool]) -> bool:
        """Remove a table that was found unused. False if a version has come to need it since."""
        path = lexicon_place(digest)
        if (content := self._content(digest)) is None:
            return False
        self._folder.create(path + _SPARE, content)
        self._folder.remove(path)
        if needed := is_needed(digest):
            self._folder.create(path, content)
        self._folder.remove(path + _SPARE)
        return not needed

    def _content(self, digest: str) -> bytes | None:
        path = lexicon_place(digest)
        for each in (path, path + _SPARE, path):  # It may be put back between the first two reads.
            if (content := self._folder.read(each, formats.LARGEST_LEXICON + 1)) is not None:
                return content
        return None
