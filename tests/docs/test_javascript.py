"""The JavaScript implementation passes the whole core level."""

import json

from pages import page, shell
from support import ROOT, require_node

EXAMPLE = ROOT / "examples" / "javascript"


def test_javascript_passes_the_core_level():
    require_node(EXAMPLE)
    [command] = page("docs/schemas.md").section("Test your own implementation").commands()
    from_the_root = command.replace("adapter.js", "examples/javascript/adapter.js")
    assert page("examples/javascript/README.md").commands() == [from_the_root]
    run = shell(command.replace(" -- ", " --output json -- "), EXAMPLE)

    assert run.stdout, run.stderr
    report = json.loads(run.stdout)
    not_passed = [result for result in report["results"] if result["outcome"] != "passed"]
    assert (report["failed"], report["unsupported"]) == (0, 0), not_passed
    assert report["passed"] == report["total"] > 0
    assert run.returncode == 0
