"""Sets up git to compare and merge the datasets of a folder by golden."""

import errno
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple, Unpack

from goldenspec.core import ReadKeywords, purposes
from goldenspec.datasets.overwriting import is_dataset
from goldenspec.discovery import find_datasets
from goldenspec.formats import COMPRESSIONS, FORMATS, replacing
from goldenspec.io import Reading, probe
from goldenspec.problems import MissingExtra

# Converting line endings would change the text in CSV cells, so -text turns it off.
_DATASET = "-text diff=goldenspec merge=goldenspec"
_ENDINGS = [
    *(f".{name}" for f in FORMATS.values() for name in (f.name, *f.other_extensions)),
    *(f".{f.name}.{ending}" for f in FORMATS.values() if f.is_text for ending in COMPRESSIONS),
]

# Git runs these commands in a shell, so they can fall back if the Python environment is gone. A
# diff is then git's own. A merge marks every difference, so that the file does not look merged.
_ADVICE = "If its Python environment is gone, install it and run goldenspec init again"
_DIFF = (
    'f() {{ {program} diff --git -- "$@"; s=$?; test $s = 0 -o $s -gt 128 && exit $s; '
    'echo "goldenspec did not compare $1. {cure}." >&2; '
    'git --no-pager diff --no-index --no-ext-diff -- "$2" "$5"; exit 0; }}; f'
)
_MERGE = (
    "old=$(git hash-object --no-filters %A); {program} merge --name=%P -- %O %A %B && exit; "
    'test "$old" = "$(git hash-object --no-filters %A)" || exit 1; '
    "{program} --version >/dev/null 2>&1 || "
    'echo "goldenspec did not merge" %P"." "{cure}, and then git checkout --merge" %P >&2; '
    "git merge-file -q -L ours -L base -L theirs %A /dev/null %B; exit 1"
)


class Initialized(NamedTuple):
    """The result of `init`: what it changed.

    - `attributes_file` is the path of `.gitattributes`, and `attributes` the lines added to it.
    - `config` has the git settings that were added or changed.
    - `notes` says which datasets had attributes already, and what was done about them.
    """

    attributes_file: str
    attributes: list[str]
    config: dict[str, str]
    notes: list[str]


def init(
    folder: str | os.PathLike[str] = ".",
    *,
    is_excluded: Callable[[str], bool] = lambda _: False,
    **options: Unpack[ReadKeywords],
) -> Initialized:
    """Set up git to compare and merge the datasets in `folder` by golden.

    It adds what is missing to the folder's `.gitattributes` and to the repository's local settings.
    `is_excluded` is given each path in the folder, and returns true to skip it. `options` are those
    of `load`, except `where`, and are used to recognise the datasets.

    Returns a named tuple with `attributes_file`, `attributes`, `config` and `notes`. Raises
    `OSError` if `folder` is not a folder in a git repository.
    """
    folder = os.fspath(folder)
    os.listdir(folder)  # fails, with the reason, if it is not a folder
    path = os.path.normpath(os.path.join(folder, ".gitattributes"))
    notes: list[str] = []
    lines = [f"{pattern} {_DATASET}" for pattern in _patterns(folder, is_excluded, options, notes)]
    # The full path works where goldenspec is not on the PATH, as in an editor. With -P, Python
    # imports nothing from the repository.
    program = f"{shlex.quote(sys.executable)} -P -m goldenspec"
    wanted = {
        "diff.goldenspec.command": _DIFF.format(program=program, cure=_ADVICE),
        "merge.goldenspec.driver": _MERGE.format(program=program.replace("%", "%%"), cure=_ADVICE),
    }
    current = _git(folder, "config", "--local", "--list").splitlines()
    config = {key: value for key, value in wanted.items() if f"{key}={value}" not in current}
    for key, value in config.items():
        _git(folder, "config", "--local", "--replace-all", key, value)
    return Initialized(path, _append_missing(path, lines), config, notes)


def _patterns(
    folder: str, is_excluded: Callable[[str], bool], options: ReadKeywords, notes: list[str]
) -> Iterator[str]:
    """The patterns for .gitattributes. Datasets that had attributes already go into `notes`.

    An extension gets one pattern if every file that has it is a dataset with no diff, merge or
    filter attribute. Other datasets are listed by name. At the top of a repository they all are,
    because an unrelated file with the same extension may be added later.
    """
    is_top = not _git(folder, "rev-parse", "--show-prefix")
    found = find_datasets([folder], probe(options), is_excluded, only_datasets=True)
    datasets = [
        os.path.relpath(file, folder) for file in found.datasets if _has_goldens(file, options)
    ]
    files = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    wanted = [*datasets, *(f"any{ending}" for ending in _ENDINGS)]  # "any" stands for later files
    taken = _attributes(folder, wanted)
    for file in datasets:
        if own := taken.get(file, {}):
            said = " ".join(f"{name}={value}" for name, value in own.items())
            is_free = own.keys() == {"text"}
            notes.append(
                f"{file} had {said}, and now keeps its line endings"
                if is_free
                else f"{file} is left with {said}; remove that to compare and merge it by golden"
            )
    free = {file for file in wanted if taken.get(file, {}).keys() <= {"text"}}
    for ending in _ENDINGS:
        if not is_top and all(
            file in free for file in [*files, f"any{ending}"] if file.endswith(ending)
        ):
            datasets = [file for file in datasets if not file.endswith(ending)]
            yield f"*{ending}"
    yield from (_pattern(file) for file in datasets if file in free)


def _has_goldens(path: str, options: ReadKeywords) -> bool:
    with suppress(MissingExtra):
        return is_dataset(Reading(path, purposes.INSPECT, **options))
    return True


def _attributes(folder: str, files: list[str]) -> dict[str, dict[str, str]]:
    """For each file, the git attributes that it has and that ours would override."""
    names = ["diff", "merge", "filter", "text"]
    parts = _git(folder, "check-attr", "-z", "--stdin", *names, given="\0".join(files)).split("\0")
    found: dict[str, dict[str, str]] = {}
    for file, name, value in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
        if value not in ("unspecified", "unset" if name == "text" else "goldenspec"):
            found.setdefault(file, {})[name] = value
    return found


def _pattern(path: str) -> str:
    """A pattern for one file. A space would end the pattern, so the wildcard ? stands for it."""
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


def _git(folder: str, *arguments: str, given: str = "") -> str:
    done = subprocess.run(
        ["git", "-C", folder, *arguments], input=os.fsencode(given), capture_output=True
    )
    if done.returncode:
        reason = os.fsdecode(done.stderr).strip().removeprefix("fatal: ")
        raise OSError(errno.EINVAL, f"git says: {reason}", folder)
    return os.fsdecode(done.stdout).strip()
