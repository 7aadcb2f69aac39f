"""Reading the YAML files that users write, and finding those that ship with autoaug."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from autoaug.errors import ConfigError, offer
from autoaug.schema import problems

MOST_BYTES = 1_000_000
MOST_VALUES = 20_000
MOST_DEPTH = 20

Model = TypeVar("Model", bound=BaseModel)


class _Loader(yaml.SafeLoader):
    """Reads `1e-3` as a number, as YAML 1.2 does, and refuses a key that is given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), list("-+0123456789")
)


def shipped(folder: str) -> dict[str, Path]:
    """The YAML files of a top-level folder, by name. A wheel holds them inside the package."""
    package = Path(__file__).parents[1]
    bundled = package / "shipped" / folder
    root = bundled if bundled.is_dir() else package.parent / folder
    return {path.stem: path for path in sorted(root.glob("*.yaml"))}


def locate(name: str, folder: str, what: str) -> Path:
    """A user's file, or else the shipped file of that name."""
    if (path := Path(name).expanduser()).is_file():
        return path.absolute()
    known = shipped(folder)
    if (short := name.removeprefix(f"{folder}/").removesuffix(".yaml")) in known:
        return known[short]
    raise ConfigError(f"{name!r} is neither a file nor a shipped {what}. {offer(name, known)}")


def read_yaml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MOST_BYTES:
        raise ConfigError(f"{path} is over {MOST_BYTES:,} bytes. Check that it is the YAML file you meant.")
    try:
        with path.open("rb") as stream:
            content = yaml.load(stream, _Loader)
    except (yaml.YAMLError, OSError, RecursionError, ValueError) as error:
        raise ConfigError(f"{path} can't be read as YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise ConfigError(f"{path} must hold lines of the form `field: value`.")
    _check_size(content, path)
    return content


def _check_size(content: object, path: Path) -> None:
    """Aliases let a small file stand for a huge or endless one."""
    level, count = [content], 0
    for _ in range(MOST_DEPTH):
        branches = [node.values() if isinstance(node, dict) else node for node in level]
        count += sum(len(branch) for branch in branches if hasattr(branch, "__len__"))
        if count > MOST_VALUES:
            break
        level = [child for branch in branches for child in branch if isinstance(child, dict | list)]  # type: ignore[attr-defined]
    if level:
        raise ConfigError(f"{path} has over {MOST_VALUES:,} values or {MOST_DEPTH} levels. Make it smaller.")


def refuse(source: object, mistakes: list[str]) -> ConfigError:
    """One error that lists every mistake."""
    unique = list(dict.fromkeys(mistakes))
    if len(unique) == 1:
        return ConfigError(f"{source}: {unique[0]}")
    return ConfigError("\n  - ".join([f"{source} has {len(unique)} mistakes:", *unique]))


def validated(model: type[Model], content: Mapping[str, Any], source: object) -> Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise refuse(source, problems(error, model)) from None
