"""Sets up git to compare and merge the datasets of a folder by golden."""

import errno
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from goldenspec.discovery import find_datasets
from goldenspec.formats import COMPRESSIONS, FORMATS, replacing, split_name
from goldenspec.io import probe

# Converting line endings would change the text in CSV cells, so -text turns it off.
_DATASET = "-text diff=goldenspec merge=goldenspec"
_OTHER_FILE = "!text !diff !merge"


class Initialized(NamedTuple):
    """What `init` changed: the lines added to `attributes_file`, and the settings of git."""

    attributes_file: str
    attributes: list[str]
    config: dict[str, str]


def init(
    folder: str | os.PathLike[str] = ".", *, is_excluded: Callable[[str], bool] = lambda _: False
) -> Initialized:
    """Add what is missing to the folder's .gitattributes and to its repository's own settings.

    Raises OSError if the folder is not in a git repository.
    """
    folder = os.fspath(folder)
    os.listdir(folder)  # fails, with the reason, if it is not a folder
    is_top = not _git(folder, "rev-parse", "--show-prefix")
    path = os.path.normpath(os.path.join(folder, ".gitattributes"))
    lines = list(_attributes(folder, is_top, is_excluded))
    # The full path works where goldenspec is not on the PATH, as in an editor. With -P, Python
    # imports nothing from the repository.
    program = f"{shlex.quote(sys.executable)} -P -m goldenspec"
    wanted = {
        "diff.goldenspec.command": f"{program} diff --git --",
        "merge.goldenspec.driver": f"{program} merge --name=%P -- %O %A %B",
    }
    current = _git(folder, "config", "--local", "--list").splitlines()
    config = {key: value for key, value in wanted.items() if f"{key}={value}" not in current}
    for key, value in config.items():
        _git(folder, "config", "--local", "--replace-all", key, value)
    return Initialized(path, _append_missing(path, lines), config)


def _attributes(folder: str, is_top: bool, is_excluded: Callable[[str], bool]) -> Iterator[str]:
    """A line for each extension, and one for each file that is an exception.

    At the top of a repository most JSON and YAML is settings, so such datasets go by name.
    """
    for format in FORMATS.values():
        for extension in (format.name, *format.other_extensions):
            if not (is_top and format.holds_other_files):
                yield f"*.{extension} {_DATASET}"
        for ending in COMPRESSIONS if format.is_text else ():
            yield f"*.{format.name}.{ending} {_DATASET}"
    found = find_datasets([folder], probe({}), is_excluded, only_datasets=True)
    for file in found.datasets if is_top else found.others:
        named, compression = split_name(os.path.basename(file))
        if named and named.holds_other_files and not compression:
            yield f"{_pattern(os.path.relpath(file, folder))} {_DATASET if is_top else _OTHER_FILE}"


def _pattern(path: str) -> str:
    """A pattern for one file. Spaces would end it, so any character may stand for one."""
    return "/" + re.sub(r"\s", "?", re.sub(r"[\\*?\[]", r"\\\g<0>", path.replace(os.sep, "/")))


def _append_missing(path: str, lines: list[str]) -> list[str]:
    old = b""
    if os.path.exists(path):
        with open(path, "rb") as file:
            old = file.read()
    present = [line.split() for line in os.fsdecode(old).splitlines()]
    missing = [line for line in lines if line.split() not in present]
    if missing:
        newline = b"\r\n" if b"\r\n" in old else b"\n"
        with replacing(path) as target:
            target.write(old if old.endswith(b"\n") or not old else old + newline)
            target.writelines(os.fsencode(line) + newline for line in missing)
    return missing


def _git(folder: str, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True)
    if done.returncode:
        reason = os.fsdecode(done.stderr).strip().removeprefix("fatal: ")
        raise OSError(errno.EINVAL, f"git says: {reason}", folder)
    return os.fsdecode(done.stdout).strip()
