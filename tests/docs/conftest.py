"""The examples run in an empty project, as the tests of the commands do."""

from cli.conftest import project, run, write

__all__ = ["project", "run", "write"]
