"""Which way of training a finished run recommends."""

from autoaug.runs.summary import CONTROL, RUNNER_UP, WINNER_OF, Summary


def arm_to_use(summary: Summary) -> str:
    """The one that the verdict is about, unless that lost to plain training or does harm."""
    assert summary.gain_of is not None, "Only a finished run has a choice."
    if summary.gain_of == RUNNER_UP:
        return WINNER_OF["text"]
    return CONTROL if summary.verdict == "hurts" else summary.gain_of
