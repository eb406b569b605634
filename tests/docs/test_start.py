"""docs/start.md is true."""

from pages import page


def test_the_steps_lead_to_a_dataset_that_loads():
    start = page("docs/start.md")
    start.run_steps()
    assert len(start.run_python()["goldens"]) == 3
