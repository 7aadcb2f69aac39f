"""A policy under a recipe, with the trials that scored it."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

from autoaug.config.recipe import Recipe
from autoaug.policy.added_rows import SourceName
from autoaug.policy.methods import Method, sources_of, with_only
from autoaug.runs.evaluation import Choice
from autoaug.runs.trials import Trial


@dataclass(frozen=True)
class Contender:
    """The control, a fixed policy, or one of a space."""

    name: str
    method: Method
    recipe: Recipe
    chosen: Mapping[Choice, Trial] = field(default_factory=dict)  # The trial that won each choice.
    is_whole: bool = True  # False for a policy that is taken source by source.

    @property
    def key(self) -> str:
        """What the keys of its trials call it."""
        return self.name if self.is_whole else "-".join([self.name, "with", *sources_of(self.method)])

    def with_only(self, sources: Container[SourceName]) -> "Contender":
        return Contender(self.name, with_only(self.method, sources), self.recipe, is_whole=False)


def across(choices: Mapping[Choice, Contender]) -> Contender:
    """The overall choice, with each fold scored by the one that was chosen without it."""
    return replace(choices[None], chosen={each: chosen.chosen[each] for each, chosen in choices.items()})
