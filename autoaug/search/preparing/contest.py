"""Who takes part in a run: the spaces to search, the fixed policies, and the control."""

from collections.abc import Container
from dataclasses import dataclass, field

from autoaug.config.files import validated
from autoaug.config.options import SearchOptions
from autoaug.config.space import Space, load_space
from autoaug.edits.settings import Editing
from autoaug.errors import ConfigError
from autoaug.policy.added_rows import SourceName
from autoaug.policy.builtin import BUILTIN_METHODS
from autoaug.policy.methods import Dnd, Method, family
from autoaug.policy.policy import Policy


@dataclass(frozen=True)
class Contest:
    spaces: tuple[Space, ...] = ()
    arms: dict[str, Method] = field(default_factory=dict)
    control: bool = True
    editing: Editing = field(default_factory=Editing)
    turned_down: tuple[SourceName, ...] = ()  # A search found these of no use to the fixed policy.

    @property
    def is_about_text(self) -> bool:
        """Otherwise it is about a policy that acts on embeddings, which needs training steps."""
        kinds = [space.family for space in self.spaces[:1]] or map(family, self.arms.values())
        return all(kind == "text" for kind in kinds)


def search_contest(options: SearchOptions) -> Contest:
    names = {None: ["default", "dnd"], "soft-eda": ["default"], "dnd": ["dnd"]}[options.trial_type]
    spaces = tuple(load_space(name) for name in ([options.space] if options.space else names))
    if options.trial_type and (options.trial_type == "dnd") != (spaces[0].family == "dnd"):
        raise ConfigError(
            f"The space {spaces[0].name} does not hold {options.trial_type} trials. Leave out --trial-type."
        )
    return Contest(spaces, {"eda": BUILTIN_METHODS["eda"]}, editing=spaces[0].editing)


def policy_contest(policy: Policy, dnd_mode: str | None, wanted: Container[SourceName] = ()) -> Contest:
    """The `wanted` sources are used even if the policy's search turned them down.

    A DND policy is learned afresh by default. `frozen` and `replay` apply what it learned before.
    """
    method = policy.method
    if dnd_mode is not None:
        if not isinstance(method, Dnd):
            raise ConfigError(f"--dnd-mode is for DND policies, and this one is {method.kind}. Leave it out.")
        method = validated(Dnd, method.model_dump() | {"mode": dnd_mode}, "--dnd-mode")
    found = policy.record.provenance
    turned_down = tuple(each for each in found.turned_down if each not in wanted) if found else ()
    return Contest(arms={"policy": method}, editing=policy.record.editing, turned_down=turned_down)
