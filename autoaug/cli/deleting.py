"""`autoaug delete` and `autoaug policy delete`."""

from typing import Annotated

from typer import Argument

from autoaug.cli.options import Json, RegistryOption, Run
from autoaug.cli.output import note, say, say_json


def delete(run: Run, as_json: Json = False) -> None:
    """Delete a run's folder. Its policies stay.

    The folder goes with all that it holds: the trials, the logs and the report. A run that is in progress
    is refused. The command does not ask first, and can't be undone.
    """
    from rich.filesize import decimal

    from autoaug.api.deleting import delete_run

    deleted = delete_run(run)
    if as_json:
        say_json(vars(deleted))
        return
    files = "1 file" if deleted.files == 1 else f"{deleted.files} files"
    say(f"Deleted the run {deleted.run}: {files} ({decimal(deleted.bytes)}) in {deleted.folder}")
    if deleted.published:
        say(f"The policies that it published were left alone: {', '.join(deleted.published)}")
        note("The run showed which data they came from, so a search on changed data may now ask for --name.")


def delete_policy(
    reference: Annotated[str, Argument(metavar="REF", help="The version to delete, such as tickets@3.")],
    registry: RegistryOption = None,
    as_json: Json = False,
) -> None:
    """Delete one version of a policy.

    A version that an alias points to, or that a run in progress uses, is refused. Its number is never given
    out again. The command does not ask first and can't be undone, so export a version that you may want back.
    """
    from autoaug.api import deleting

    deleted = deleting.delete_policy(reference, registry)
    if as_json:
        say_json(vars(deleted))
        return
    say(f"Deleted {deleted.reference} from {deleted.registry}. Its number will not be used again.")
    for digest in deleted.synonym_tables:
        say(f"Deleted the synonym table {digest[:12]}, which no version uses any more.")
    say(f"The newest version is {deleted.newest}." if deleted.newest else "No version of this name is left.")
    for line in deleted.notes:
        note(line)
