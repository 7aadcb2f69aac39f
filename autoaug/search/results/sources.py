"""What each source of rows brought to the winner."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from autoaug.policy.added_rows import ADDED_SOURCES
from autoaug.policy.methods import sources_of
from autoaug.policy.record import Gain
from autoaug.runs.summary import CONTROL, RUNNER_UP
from autoaug.search.planning.standings import Standings
from autoaug.search.results.findings import Findings, Result


def findings_on_sources(standings: Standings, findings: Findings) -> dict[str, Any]:
    """The summary's `sources`, `gain_alone` and `turned_down`."""
    ladder = standings.ladder if standings.plan.spaces else None
    subject, control = findings.results[findings.subject or CONTROL], findings.baseline
    used = standings.sources(subject.method)
    if findings.subject == RUNNER_UP or not (control and findings.main_difference):
        tried = {*used, *(ladder.fallen if ladder else ())} if control else set()
        return {"turned_down": tuple(source for source in standings.plan.sources if source in tried)}

    main = findings.main_difference

    def gain(ours: Result, theirs: Result) -> Gain:
        """Each side's mean is over all of its seeds, so that the parts add up to the whole."""
        paired = standings.evaluation.difference(ours.predictions, theirs.predictions)
        mean = findings.mean_score(ours) - findings.mean_score(theirs)
        return replace((paired or main).with_spread_of(main), mean=mean).gain

    steps = [control, *map(findings.result_of, standings.parts), subject]
    gains = {
        source: gain(after, before)
        for source, (before, after) in zip(used, pairwise(steps), strict=False)
        if before and after
    }
    alone = steps[sum(source not in ADDED_SOURCES for source in used)]
    needs_other_rows = not set(sources_of(subject.method)).isdisjoint(ADDED_SOURCES)
    nothing = Gain(mean=0, low=0, high=0)
    return {
        "sources": gains,
        "gain_alone": (nothing if alone is control else gain(alone, control))
        if needs_other_rows and alone
        else None,
        "turned_down": tuple(source for source in (ladder.fallen if ladder else ()) if source not in used),
    }
