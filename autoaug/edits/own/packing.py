"""Pickling a user's function together with its code, since a worker may be unable to import it."""

import inspect
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from types import ModuleType

import cloudpickle

from autoaug.edits.own.calling import UsersFunction

_PACKAGE_FOLDERS = frozenset({"site-packages", "dist-packages"})
_one_at_a_time = threading.Lock()  # cloudpickle keeps one list of the modules whose code it sends.


def packed(function: UsersFunction) -> bytes:
    with _one_at_a_time:
        with suppress(Exception), ExitStack() as listed:
            already = cloudpickle.list_registry_pickle_by_value()
            for name, module in list(sys.modules.items()):
                if name not in already and _is_the_users(name, module, function):
                    cloudpickle.register_pickle_by_value(module)
                    listed.callback(cloudpickle.unregister_pickle_by_value, module)
            return cloudpickle.dumps(function)
        # Some module holds what can't be pickled. Workers that can import it need only its name.
        return cloudpickle.dumps(function)


def _is_the_users(name: str, module: object, function: UsersFunction) -> bool:
    """The module that defines a plain function is, and so is any that is not installed as a package."""
    if type(module) is not ModuleType or name.partition(".")[0] in {"autoaug", *sys.stdlib_module_names}:
        return False
    file = Path(vars(module).get("__file__") or "")
    if file.suffix != ".py" or module.__name__ != name:
        return False
    defines_it = inspect.isfunction(function.function) and function.function.__module__ == name
    return defines_it or _PACKAGE_FOLDERS.isdisjoint(file.parts)
