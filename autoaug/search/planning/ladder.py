"""Adding a policy's sources of rows one by one. Each stays only if it beats the same policy without it.

Under cross-validation each fold climbs by itself, from its own best policy and by the other folds' scores.
So no row helps to choose the policy that predicts it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from autoaug.data.rows import digest
from autoaug.policy.added_rows import SourceName
from autoaug.policy.methods import Method, sources_of
from autoaug.runs.evaluation import Choice, Evaluation
from autoaug.runs.trials import Trial
from autoaug.search.planning.contenders import Contender, across


@dataclass(frozen=True)
class Rung:
    """The policy so far, and one more source."""

    source: SourceName
    contender: Contender
    fold_methods: tuple[Method, ...]

    @property
    def key(self) -> str:
        """Extending a search can change what a fold chose, and that makes another trial."""
        if all(method == self.contender.method for method in self.fold_methods):
            return self.contender.key
        return f"{self.contender.key}-{digest([each.model_dump() for each in self.fold_methods])[:6]}"


class Ladder:
    def __init__(
        self,
        evaluation: Evaluation,
        trials: Mapping[str, Trial],
        starts: Mapping[Choice, Contender],
        finalists: Mapping[Choice, Contender],
        sources: Iterable[SourceName],
    ) -> None:
        """It climbs from the `starts`, which are scored, as far as the logged trials allow."""
        self._evaluation = evaluation
        self._kept = dict(starts)
        self.steps: list[Contender] = []  # The policy after each source that stayed.
        self.fallen: dict[SourceName, Contender] = {}  # The policy with each source that did not.
        self.next_rung: Rung | None = None
        for source in sources:
            tried = {each: _one_up(self._kept[each], finalists[each], source) for each in starts}
            if tried[None] is self._kept[None]:
                continue
            rung = Rung(source, tried[None], tuple(tried[fold].method for fold in evaluation.folds))
            if not (trial := trials.get(rung.key)):
                self.next_rung = rung
                break
            if trial.outcome:
                self._judge(rung, tried, trial)

    @property
    def top(self) -> Contender:
        return across(self._kept)

    def _judge(self, rung: Rung, tried: Mapping[Choice, Contender], trial: Trial) -> None:
        evaluation = self._evaluation
        assert trial.outcome
        before, scored = evaluation.stitched(self.top.chosen), dict.fromkeys(tried, trial)
        for choice, contender in tried.items():
            if evaluation.merit(trial.outcome, without=choice) > evaluation.merit(before, without=choice):
                self._kept[choice] = replace(contender, chosen=scored)
        if self._kept[None].method == rung.contender.method:
            self.steps.append(self.top)
        else:
            self.fallen[rung.source] = replace(rung.contender, chosen=scored)


def _one_up(kept: Contender, finalist: Contender, source: SourceName) -> Contender:
    had = sources_of(kept.method)
    is_new = source in sources_of(finalist.method) and source not in had
    return finalist.with_only((*had, source)) if is_new else kept
