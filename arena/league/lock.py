"""One writer at a time in a results folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arena.errors import ArenaError, InputError


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """The system drops the lock when its process ends, however that happens."""
    from filelock import FileLock, Timeout

    lock = folder / ".lock"
    if lock.is_symlink() or (lock.exists() and lock.stat().st_size):  # locking may empty it
        raise InputError(f"{lock} is not a league's lock; move it away, or choose another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(lock, blocking=False):
            yield
    except Timeout:
        raise ArenaError(f"another run is writing to {folder}; wait for it, or choose another folder") from None
    except OSError as error:
        raise cannot_write(folder, error.strerror or error) from error


def cannot_write(folder: Path, cause: object) -> ArenaError:
    return ArenaError(f"cannot write to {folder}: {cause}; the matches stored so far are kept for the next run")
