"""Clean up: delete a version of a policy, or a run. Neither asks first, and neither can be undone."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autoaug.errors import RegistryError, RunError
from autoaug.policy.record import Record
from autoaug.registry.deleting import DeletedPolicy, delete_version
from autoaug.registry.references import Location, is_builtin, is_file
from autoaug.registry.store import Registry
from autoaug.runs.folder import RunFolder, all_runs, find_run, runs_root
from autoaug.runs.plan import Plan
from autoaug.runs.summary import Summary

_PLAN, _LOCK = "plan.json", "lock"


@dataclass(frozen=True)
class DeletedRun:
    run: str
    folder: str
    files: int
    bytes: int
    published: list[str]  # The versions that it had published. Deleting a run never touches a registry.


def delete_policy(reference: str, registry: Location = None) -> DeletedPolicy:
    """Delete one version, and its synonym table if no other version uses it.

    It refuses a version that an alias points to, or that a run in progress on this machine uses. The
    version's number is never given out again.

    Args:
        reference: The version, as `name@3`.
        registry: The registry's folder or URL. By default it is AUTOAUG_REGISTRY, or your own.
    """
    if is_builtin(reference) or is_file(reference):
        raise RegistryError(f"{reference} is not in the registry. Give a stored version, such as tickets@3.")
    return delete_version(Registry(registry), reference, _check_no_live_run)


def delete_run(run: str | os.PathLike[str]) -> DeletedRun:
    """Delete a run's folder with all that it holds, unless the run is in progress. Its policies stay.

    Args:
        run: The run's id, its folder, or "latest".
    """
    folder = _real_run(os.fspath(run))
    path, published = folder.path, []
    with suppress(RunError):
        published = sorted(set(folder.read(Summary).published.values()))
    if _is_in_live_job(path):
        raise RunError(f"{path.name} was not deleted, because its job is running. Stop the job first.")
    try:
        with folder.claimed():
            sizes = [file.lstat().st_size for file in _files(path) if file != path / _LOCK]
            # The plan goes last, so that a deletion that was cut short can be run again.
            for entry in sorted(path.iterdir(), key=lambda entry: entry.name == _PLAN):
                if entry.is_dir() and not entry.is_symlink():
                    shutil.rmtree(entry)
                elif entry.name != _LOCK:
                    entry.unlink()
        (path / _LOCK).unlink(missing_ok=True)
        path.rmdir()
    except OSError as error:
        raise RunError(
            f"Can't delete {error.filename or path}: {error.strerror or error}. Check your access to {path}, "
            "and delete the run again."
        ) from None
    return DeletedRun(path.name, str(path), len(sizes), sum(sizes), published)


def _check_no_live_run(reference: str, record: Record | None) -> None:
    found_by = record.provenance.run if record and record.provenance else None
    for folder in all_runs():
        with suppress(RunError):  # A run whose plan can't be read can't be going on.
            if folder.state == "running" and _uses(folder.read(Plan), reference, found_by):
                raise RegistryError(
                    f"{reference} was not deleted, because the run {folder.path.name} is using it. Stop the "
                    f"run, or wait for it: autoaug status {shlex.quote(folder.reference)} --watch"
                )


def _uses(plan: Plan, reference: str, found_by: str | None) -> bool:
    """A run uses the version that it evaluates, and a resumed search those that it published before."""
    return plan.evaluates == reference or plan.id == found_by


def _is_in_live_job(path: Path) -> bool:
    """A job reads the folders of its finished cells when it ends."""
    cells = path.parent.glob(f"*/{_PLAN}") if path.parent.name == "cells" else ()
    return any(RunFolder(plan.parent).state == "running" for plan in cells)


def _real_run(run: str) -> RunFolder:
    """The folder that `run` names, if autoaug made it for a run. A file called plan.json proves nothing."""
    if not run.strip():  # An unset variable in a script would otherwise mean the current folder.
        raise RunError("Say which run to delete. `autoaug status` lists them.")
    found = find_run(run).path
    path = found.resolve()
    for given in (found, runs_root() / run, Path(run).expanduser()):
        if given.is_symlink() and given.resolve() == path:
            raise RunError(
                f"{given} is a link to {path}, so nothing was deleted. Give that path if you mean the run "
                "there, or remove the link yourself."
            )
    folder, plan = RunFolder(path), None
    with suppress(RunError):
        plan = folder.read(Plan)
    if path.parent == runs_root().resolve():
        is_run = plan is not None or (path / "trials.jsonl").is_file()  # A damaged run can be deleted too.
    else:
        is_run = plan is not None and plan.id == path.name
    if not is_run:
        raise RunError(
            f"{path} is not a folder that autoaug made for a run, so nothing was deleted. "
            "`autoaug status` lists the runs."
        )
    if registries := list(path.glob("**/policies/*/versions")):
        raise RunError(
            f"{path.name} was not deleted, because its folder holds the registry {registries[0].parents[2]}. "
            "Move that elsewhere first."
        )
    return folder


def _files(path: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(path):
        yield from (Path(parent, name) for name in names)
