"""Files of machine code that many processes read and write at once, with no lock.

Numba's own cache numbers its files in a shared index, so two processes can claim one number and
leave a signature with another's code. Here there is no index. A file is named by what it was
compiled from, appears whole or not at all, and opens with a checksum of that name and its content.
"""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

_CHECKSUM_BYTES = 32
_NAME_DIGITS = 12  # of each digest; Windows limits a path's length


class CacheFile(NamedTuple):
    """The file for one compilation of one kernel.

    Attributes:
        name: The kernel's name.
        version: A digest of the code. Writing a file deletes those of the kernel's other versions.
        variant: The argument types, the processor and the settings. Variants live side by side.
    """

    folder: Path
    name: str
    version: str
    variant: str

    def read(self) -> bytes | None:
        """Return what `write` was given, or `None` if the file is absent, damaged or another's."""
        try:
            stored = self._path().read_bytes()
        except OSError:
            return None
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return content if checksum == self._checksum(content) else None

    def write(self, content: bytes) -> None:
        """Store the content. A failure raises `OSError`, and leaves no part of a file behind."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for path in self.folder.glob(f"{self.name}.*"):
            if not path.name.startswith(self._prefix()):
                with suppress(OSError):
                    path.unlink()
        partial = self.folder / f"{self._prefix()}{uuid4().hex[:_NAME_DIGITS]}.tmp"
        try:
            partial.write_bytes(self._checksum(content) + content)
            partial.replace(self._path())
        finally:
            partial.unlink(missing_ok=True)

    def _prefix(self) -> str:
        return f"{self.name}.{self.version[:_NAME_DIGITS]}."

    def _path(self) -> Path:
        variant = sha256(self.variant.encode()).hexdigest()
        return self.folder / f"{self._prefix()}{variant[:_NAME_DIGITS]}.nbc"

    def _checksum(self, content: bytes) -> bytes:
        return sha256(repr((self.name, self.version, self.variant)).encode() + content).digest()
