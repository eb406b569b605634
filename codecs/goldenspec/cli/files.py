"""Turns the files and folders on a command line into dataset files."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from goldenspec.cli.options import require_one_stdin
from goldenspec.cli.output import Failure
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import plural, safe
from goldenspec.cli.widths import shorten
from goldenspec.core import ReadKeywords
from goldenspec.formats import FORMATS
from goldenspec.ops.discovery import candidates, has_dataset_name, is_other_json


class Found(NamedTuple):
    datasets: list[str]
    other_json: list[str]

    @property
    def note(self) -> str:
        """A sentence to add to a summary, so that no file is passed over in silence."""
        if not self.other_json:
            return ""
        names = shorten(safe(", ".join(self.other_json)), 60)
        return f" Skipped {plural(len(self.other_json), 'JSON file')} with no goldens: {names}"


def find_files(arguments: Sequence[str], read: ReadKeywords, *, only_datasets: bool) -> Found:
    require_one_stdin(arguments)
    excludes = settings().excludes
    datasets: list[str] = []
    other_json: list[str] = []

    def sift(path: str) -> None:
        (other_json if is_other_json(path, read) else datasets).append(path)

    for argument in arguments:
        if argument != "-" and os.path.isdir(argument):
            before = len(datasets)
            for path in candidates(argument, excludes):
                sift(path)
            if len(datasets) == before and not only_datasets:
                raise Failure(
                    f"found no dataset in {argument}; name a file, or a folder that has goldens "
                    f"in .{', .'.join(FORMATS)} files"
                )
        elif not (only_datasets and os.path.exists(argument)):
            datasets.append(argument)
        elif has_dataset_name(argument) and not excludes(argument):
            sift(argument)
    once = {os.path.normpath(path): path for path in datasets}
    return Found(list(once.values()), other_json)
