"""Reads the examples of a page of the docs, and runs them as they are written."""

import doctest
import os
import re
import subprocess
import sysconfig
from pathlib import Path

from support import ROOT

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def page(name):
    return Page((ROOT / name).read_text(encoding="utf-8"))


class Page(str):
    """Markdown. Asking for a kind of block that it lacks fails, so no loop passes by default."""

    def section(self, heading):
        """The text under a heading of the second level, up to the next one."""
        return Page(self.split(f"\n## {heading}\n")[1].split("\n## ")[0])

    def blocks(self, language):
        found = re.findall(rf"^```{language}\n(.*?)^```", self, re.DOTALL | re.MULTILINE)
        assert found, f"no {language} block"
        return found

    def block(self, language):
        return self.blocks(language)[0]

    def commands(self):
        """The lines of the `sh` blocks, except those that install what the tests have already."""
        lines = "".join(self.blocks("sh")).splitlines()
        return [line for line in lines if not line.startswith(("pip install", "npm install"))]

    def steps(self):
        """Each command of the `console` blocks, with what it is shown to print."""
        steps = re.split(r"^\$ ", "".join(self.blocks("console")), flags=re.MULTILINE)[1:]
        return [tuple(step.split("\n", 1)) for step in steps]

    def run_python(self):
        """Run the Python blocks in order, and return the names that they define."""
        names = {}
        for code in self.blocks("python"):
            exec(code, names)
        return names

    def run_steps(self):
        """Check what each step prints, with `...` for any text. `cat` makes the file it shows."""
        for command, shown in self.steps():
            if command.startswith("cat "):
                Path(command.removeprefix("cat ")).write_text(shown, encoding="utf-8")
            else:
                printed = shell(f"{command} 2>&1").stdout
                matches = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
                assert matches, f"{command}\n{printed}"

    def run_commands(self):
        for command in self.commands():
            result = shell(command)
            assert result.returncode == 0, (command, result.stdout, result.stderr)


def shell(command, folder=None):
    """Run a command as in the activated environment of these tests."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path}
    return subprocess.run(
        ["sh", "-ec", command], cwd=folder, env=environment, capture_output=True, text=True
    )
