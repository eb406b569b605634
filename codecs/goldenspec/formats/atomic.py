"""Replaces a file so that, whatever happens, it holds all of the old data or all of the new."""

import errno
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import IO, TypeGuard

Stamp = tuple[int, int, int]
Rename = Callable[[str, str], None]

_DESCRIPTOR = re.compile(r"/dev/std(?:out|err)|/(?:dev|proc/self)/fd/[0-9]+")
_OPEN_FILES = "/proc/self/fd"


def is_replaceable(file: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether this names a regular file: not a pipe, a device, or a file that the shell opened."""
    return (
        isinstance(file, str | os.PathLike)
        and os.path.isfile(file)
        and not _DESCRIPTOR.fullmatch(os.path.abspath(file))
    )


def stamp(file: object) -> Stamp | None:
    """What changes when a regular file does."""
    if not isinstance(file, str | os.PathLike) or not os.path.isfile(file):
        return None
    status = os.stat(file)
    return status.st_ino, status.st_size, status.st_mtime_ns


def require_unchanged(file: object, since: Stamp | None, name: str | None) -> None:
    if stamp(file) != since:
        raise OSError(errno.EBUSY, "changed while it was being read; try again", name)


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other thread or process holds the file. Windows has no such lock.

    The system releases the lock when its holder dies, and it needs no file of its own.
    """
    while sys.platform != "win32" and os.path.isfile(path):
        import fcntl

        with open(path, "r+b" if os.access(path, os.W_OK) else "rb") as file:  # NFS needs r+
            fcntl.flock(file, fcntl.LOCK_EX)
            # The last holder may have put a new file in the place of this one.
            if os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
                yield
                return
    yield


@contextmanager
def replacing(
    path: str | os.PathLike[str],
    *,
    unchanged_since: Stamp | None = None,
    rename: Rename | None = None,
) -> Iterator[IO[bytes]]:
    """A stream whose bytes become the file's when the block ends without an exception.

    With `unchanged_since`, raises OSError instead if the file has another stamp by then.
    With `rename`, from `all_or_none`, the file changes when that block ends.
    """
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old and not is_replaceable(path):
        with open(path, "ab") as stream:
            yield stream
        return
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    target = os.path.realpath(path)  # a symbolic link stays, and what it points to changes
    folder = os.path.dirname(target)
    temporary = _temporary_beside(target)
    mode = 0o600 if old else 0o666
    unnamed = _open_unnamed(folder, mode)
    with nullcontext() if unnamed else cleanup_before_termination():
        try:
            with unnamed or _open_named(temporary, mode) as stream:
                if old:
                    _copy_attributes(target, old, stream.fileno() if unnamed else temporary)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
                if unnamed:
                    _give_name(stream.fileno(), temporary)
            if unchanged_since:
                require_unchanged(path, unchanged_since, os.fspath(path))
            (rename or os.replace)(temporary, target)
        except BaseException as error:
            _remove([temporary])
            if isinstance(error, OSError) and temporary in (error.filename, error.filename2):
                raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
            raise


@contextmanager
def all_or_none() -> Iterator[Rename]:
    """A `rename` for `replacing` that holds the new files back until all have been written."""
    waiting: dict[str, str] = {}  # the target of each temporary file
    with cleanup_before_termination():
        try:
            yield waiting.__setitem__
            _rename_all(waiting)
        finally:
            _remove(waiting)


def _rename_all(targets: dict[str, str]) -> None:
    """The old files keep a second name meanwhile, so that they can be put back."""
    backups = {path: _temporary_beside(path) for path in targets.values() if os.path.exists(path)}
    try:
        for path, backup in backups.items():
            _link_or_copy(path, backup)
        for temporary, path in targets.items():
            os.replace(temporary, path)
    except BaseException as error:
        for temporary, renamed in targets.items():
            if os.path.exists(temporary):
                continue
            if renamed in backups:
                os.replace(backups[renamed], renamed)
            else:
                os.unlink(renamed)
        _remove(backups.values())
        if isinstance(error, OSError):
            raise type(error)(error.errno, error.strerror, path) from None
        raise
    _remove(backups.values())


def _link_or_copy(path: str, copy: str) -> None:
    try:
        os.link(path, copy)
    except OSError:  # not every file system has links
        from shutil import copy2

        copy2(path, copy)


def _remove(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(OSError):
            os.unlink(path)


def _temporary_beside(path: str) -> str:
    return os.path.join(os.path.dirname(path), f".goldenspec-{os.urandom(6).hex()}.tmp")


@contextmanager
def cleanup_before_termination() -> Iterator[None]:
    """If SIGTERM or SIGHUP would kill the process in this block, leave the block first.

    The program's own handlers stay in charge. Python allows this in the main thread only.
    """
    import signal

    received: list[int] = []

    def leave(number: int, _: object) -> None:
        received.append(number)
        raise SystemExit(128 + number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handled = []
    try:
        with suppress(ValueError):  # this is not the main thread
            for number in numbers:
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, leave)
                    handled.append(number)
        yield
    finally:
        for number in handled:
            if signal.getsignal(number) is leave:
                signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def _open_unnamed(folder: str, mode: int) -> IO[bytes] | None:
    """A file that vanishes with the process unless it gets a name. Only Linux has them."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir(_OPEN_FILES):
        with suppress(OSError):  # not every file system does
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode), "wb")
    return None


def _open_named(path: str, mode: int) -> IO[bytes]:
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def _give_name(descriptor: int, path: str) -> None:
    # The absolute path makes src_dir_fd moot, but without it Python would not follow the link.
    os.link(f"{_OPEN_FILES}/{descriptor}", path, src_dir_fd=descriptor, follow_symlinks=True)


def _copy_attributes(source: str, old: os.stat_result, file: str | int) -> None:
    """Give the new file the old one's owner, mode and extended attributes, such as its ACL."""
    if hasattr(os, "chown"):
        for owner in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(file, *owner)
    with suppress(OSError):  # some file systems have no modes
        os.chmod(file, stat.S_IMODE(old.st_mode))
    if hasattr(os, "listxattr"):
        with suppress(OSError):  # or no such attributes
            for name in os.listxattr(source):
                with suppress(OSError):  # only root may set some
                    os.setxattr(file, name, os.getxattr(source, name))
