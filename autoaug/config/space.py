"""A search space: a method with distributions at its leaves."""

import copy
import itertools
import math
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import TypeAdapter, ValidationError, model_validator

from autoaug.config.files import locate, read_yaml, refuse, validated
from autoaug.edits.own.registering import no_such_operation, unknown
from autoaug.edits.settings import Editing
from autoaug.policy.methods import Family, Method, SoftEda, family, text_operations
from autoaug.schema import Frozen, problems

Value = bool | int | float | str
Point = dict[str, Value]
Place = tuple[str | int, ...]
_DISTRIBUTIONS = {"uniform", "log_uniform", "integer", "choice"}
_METHOD: TypeAdapter[Method] = TypeAdapter(Method)


class Dimension(Frozen):
    distribution: Literal["uniform", "log_uniform", "integer", "choice"]
    values: tuple[Value, ...]  # The choices, or both bounds.
    default: Value
    places: tuple[Place, ...]  # More than one where a YAML alias ties leaves together.

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.distribution != "choice":
            number = int if self.distribution == "integer" else int | float
            if len(self.values) != 2 or not all(isinstance(bound, number) for bound in self.values):
                raise ValueError(f"{self.distribution} takes two bounds, such as [1, 4].")
            low, high = self.bounds
            if low >= high or (self.distribution == "log_uniform" and low <= 0):
                raise ValueError("the first bound must be below the second, and above 0 for log_uniform.")
        if self.default not in self:
            raise ValueError(f"the default {self.default!r} is outside {list(self.values)}.")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        return float(self.values[0]), float(self.values[1])

    @property
    def probes(self) -> tuple[Value, ...]:
        """A field that takes all of these takes every value."""
        if self.distribution in ("choice", "integer"):
            return self.values
        low, high = self.bounds
        return low, low + (high - low) / math.pi, high

    def __contains__(self, value: object) -> bool:
        if self.distribution == "choice":
            return value in self.values
        number = int if self.distribution == "integer" else int | float
        return isinstance(value, number) and self.bounds[0] <= value <= self.bounds[1]


class Space(Frozen):
    name: str
    description: str = ""
    method: dict[str, Any]  # With each dimension at its default.
    dimensions: dict[str, Dimension] = {}
    start: tuple[Point, ...] = ()  # Tried first. Each names the dimensions that differ from their defaults.
    editing: Editing = Editing()

    @property
    def defaults(self) -> Point:
        return {name: dimension.default for name, dimension in self.dimensions.items()}

    @property
    def family(self) -> Family:
        return family(self.at({}))

    @property
    def size(self) -> float:
        """How many different policies there are."""
        return math.prod(
            len(dimension.values) if dimension.distribution == "choice" else math.inf
            for dimension in self.dimensions.values()
        )

    def grid(self) -> list[Point]:
        """Every point of a space that holds only choices."""
        choices = itertools.product(*(dimension.values for dimension in self.dimensions.values()))
        return [dict(zip(self.dimensions, values, strict=True)) for values in choices]

    def extremes(self) -> list[Point]:
        """Each dimension's probes in turn, with the others at their defaults, then all numbers at their top.

        The last shows an operation whose weight and probability are both 0 by default.
        """
        in_turn = [{name: value} for name, each in self.dimensions.items() for value in each.probes]
        numbers = {
            name: [value for value in each.values if type(value) in (int, float)]
            for name, each in self.dimensions.items()
        }
        return [{}, *in_turn, {name: max(values) for name, values in numbers.items() if values}]

    def at(self, point: Point) -> Method:
        method = copy.deepcopy(self.method)
        for name, value in point.items():
            for *path, leaf in self.dimensions[name].places:
                node: Any = method
                for step in path:
                    node = node[step]
                node[leaf] = value
        return _METHOD.validate_python(method)


def load_space(name: str) -> Space:
    """A shipped space by its name, or a user's YAML file."""
    path = locate(name, "search_spaces", "search space")
    content = read_yaml(path)
    leaves: dict[int, tuple[dict[str, Any], list[Place]]] = {}
    method = _collect(content.get("method"), (), leaves)
    dimensions, mistakes = {}, []
    for leaf, places in leaves.values():
        try:
            dimensions[_dotted(places[0])] = _dimension(leaf, places)
        except ValidationError as error:
            mistakes.append(f"{_dotted(places[0])}: {problems(error)[0]}")
    if mistakes:
        raise refuse(path, mistakes)
    space = validated(Space, {**content, "name": path.stem, "method": method, "dimensions": dimensions}, path)
    _check_points(space, path)
    return space


def _collect(node: Any, place: Place, leaves: dict[int, tuple[dict[str, Any], list[Place]]]) -> Any:
    """Copy the method with defaults for its distributions, which are gathered in `leaves`."""
    if isinstance(node, dict) and _DISTRIBUTIONS & node.keys():
        leaves.setdefault(id(node), (node, []))[1].append(place)
        return _default(node)
    if isinstance(node, dict):
        return {key: _collect(child, (*place, key), leaves) for key, child in node.items()}
    if isinstance(node, list):
        return [_collect(child, (*place, index), leaves) for index, child in enumerate(node)]
    return node


def _default(leaf: dict[str, Any]) -> Any:
    values = next(leaf[key] for key in leaf if key in _DISTRIBUTIONS)
    return leaf.get("default", values[0] if isinstance(values, list) and values else 0)


def _dimension(leaf: dict[str, Any], places: list[Place]) -> Dimension:
    distribution = next(key for key in leaf if key in _DISTRIBUTIONS)
    others = {key: value for key, value in leaf.items() if key != distribution}
    fields = {"distribution": distribution, "values": leaf[distribution], "places": places}
    return Dimension.model_validate({**others, **fields, "default": _default(leaf)})


def _dotted(place: Place) -> str:
    return ".".join(str(step) for step in place)


def _check_points(space: Space, path: Path) -> None:
    mistakes = [
        f"start: {name} is {value!r}, which no dimension of the method allows."
        for point in space.start
        for name, value in point.items()
        if value not in space.dimensions.get(name, ())
    ]
    for point in space.extremes():
        try:
            mistakes += [
                f"method: {no_such_operation(name)}" for name in unknown(_operations(space.at(point)))
            ]
        except ValidationError as error:
            mistakes += [f"method: {line}" for line in problems(error)]
    if mistakes:
        raise refuse(path, mistakes)


def _operations(method: Method) -> frozenset[str]:
    """With those that have no weight, whose names can be misspelt too."""
    return text_operations(method).union(method.operations if isinstance(method, SoftEda) else ())
