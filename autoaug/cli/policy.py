"""`autoaug policy`: look at the registry, and move policies in and out of it."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from autoaug.cli.deleting import delete_policy
from autoaug.cli.options import Json, Reference, RegistryOption
from autoaug.cli.output import note, say, say_json, say_table

if TYPE_CHECKING:
    from autoaug.registry.history import Event, History
    from autoaug.registry.listing import Entry

app = Typer(
    help="""Look at the policies that searches found, and manage them.

    A policy says how to make more training rows. Each search stores its policy as a numbered version of a
    name, such as tickets@3, in a folder called the registry. An alias, such as tickets@best, is a second
    name for one version, and can be moved to another.
    """,
    no_args_is_help=True,
)
AliasReference = Annotated[str, Argument(metavar="NAME@ALIAS", help="The alias, such as tickets@production.")]


@app.command("list")
def list_(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="List only this name's versions.")] = None,
    registry: RegistryOption = None,
    as_json: Json = False,
) -> None:
    """List the stored policies, with their scores.

    Each line is one version. The validation score comes from the rows that chose the policy, and the test
    score from rows that chose nothing. The verdict says whether the policy beat training without it.
    """
    from autoaug.api.policies import list_policies

    listing = list_policies(name, registry)
    if as_json:
        say_json(vars(listing) | {"policies": [vars(entry) for entry in listing.policies]})
    elif listing.policies:
        _say_versions(listing.policies)
        note("The verdict says whether a policy beat training without it. autoaug policy show explains one.")
    elif name and not listing.problems:
        note(f"Every version of {name} was deleted. autoaug policy history says when.")
    elif not listing.problems:
        note(f"The registry at {listing.registry} holds no policies yet. autoaug search publishes one.")
    for problem in listing.problems:
        note(f"Warning: {problem}")


@app.command()
def show(reference: Reference, registry: RegistryOption = None, as_json: Json = False) -> None:
    """Explain what a policy does and what it gained.

    It also says how the policy was found, and ends with the Python lines that load it.
    """
    from autoaug.api.policies import show_policy
    from autoaug.registry.describing import describe

    record = show_policy(reference, registry)
    if as_json:
        say_json(record.model_dump(mode="json"))
    else:
        say(describe(record, reference, registry))


@app.command()
def diff(
    first: Annotated[str, Argument(metavar="A", help="A policy, such as tickets@production.")],
    second: Annotated[str, Argument(metavar="B", help="The one to compare it with, such as tickets@best.")],
    registry: RegistryOption = None,
    as_json: Json = False,
) -> None:
    """Compare two policies.

    It says what each one does and gained, and then lists every stored field that differs.
    """
    from autoaug.api.policies import diff_policies, show_policy
    from autoaug.registry.describing import describe_briefly
    from autoaug.registry.ranking import why_not_comparable

    differences = diff_policies(first, second, registry)
    if as_json:
        say_json({"first": first, "second": second, "differences": [vars(each) for each in differences]})
    elif differences:
        left, right = show_policy(first, registry), show_policy(second, registry)
        say(f"{describe_briefly(left, first)}\n\n{describe_briefly(right, second)}\n")
        if obstacle := why_not_comparable(left, right):
            say(f"Their scores can't be compared, as {obstacle}.\n")
        say("These stored fields differ. A dash means that the policy has no such setting.")
        rows = ((each.field, _cell(each.first), _cell(each.second)) for each in differences)
        say_table(("field", first, second), rows)
    else:
        say(f"{first} and {second} are the same.")


@app.command()
def history(
    name: Annotated[str, Argument(metavar="NAME", help="A policy's name, such as tickets.")],
    registry: RegistryOption = None,
    as_json: Json = False,
) -> None:
    """Show what changed when, and how to roll back.

    It lists each version and each move of an alias, with the reason. It ends with the command that takes
    each alias back to the version that it pointed to before.
    """
    from autoaug.api.policies import policy_history

    found = policy_history(name, registry)
    if as_json:
        say_json(asdict(found))
    else:
        _say_history(found)
    for problem in found.problems:
        note(f"Warning: {problem}")


@app.command()
def promote(
    reference: Reference,
    alias: Annotated[str, Argument(metavar="ALIAS", help="The alias to give it, such as production.")],
    why: Annotated[str | None, Option(metavar="TEXT", help="Your reason, which the history keeps.")] = None,
    registry: RegistryOption = None,
) -> None:
    """Point an alias at a version, or roll it back.

    The alias is then pinned, which means that no search moves it.
    """
    from autoaug.api.policies import promote_policy

    record = promote_policy(reference, alias, registry, why=why)
    say(f"{record.name}@{alias} now points to {record.name}@{record.version}. No search will move it.")


@app.command()
def unpin(reference: AliasReference, registry: RegistryOption = None) -> None:
    """Let searches move an alias again.

    Use it after you have promoted a version to best. The alias stays where it is until a search does better.
    """
    from autoaug.api.policies import unpin_policy

    say(f"{reference} still points to version {unpin_policy(reference, registry)}, and is not pinned.")


@app.command()
def unalias(reference: AliasReference, registry: RegistryOption = None) -> None:
    """Remove an alias. Its version stays.

    Programs that load the policy by this alias will fail until you promote a version to it again.
    """
    from autoaug.api.policies import unalias_policy

    version = unalias_policy(reference, registry)
    say(
        f"Removed the alias {reference}."
        + (f" It pointed to version {version}, which stays." if version else "")
    )


@app.command()
def export(
    reference: Reference,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="The JSON file to write.")],
    registry: RegistryOption = None,
) -> None:
    """Write a policy as one file, to hand to others.

    The file holds all that the policy needs, so it loads without a registry.
    """
    from autoaug.api.policies import export_policy

    say(f"Wrote {export_policy(reference, output, registry)}")


@app.command("import")
def import_(
    file: Annotated[str, Argument(metavar="FILE", help="An exported policy, or builtin:eda.")],
    name: Annotated[
        str | None, Option(help="The name to store it under. Default: the one that it had.")
    ] = None,
    alias: Annotated[str | None, Option(help="Also point this alias at the new version.")] = None,
    registry: RegistryOption = None,
) -> None:
    """Store an exported policy as a new version."""
    from autoaug.api.policies import import_policy

    record = import_policy(file, name, alias, registry)
    say(f"Imported {record.name}@{record.version}" + (f", with the alias {alias}" if alias else ""))


app.command("delete")(delete_policy)


def _say_versions(entries: "list[Entry]") -> None:
    from autoaug.registry.result_words import score

    rows = (
        (
            entry.reference,
            ",".join(entry.aliases) or "-",
            entry.kind,
            entry.metric or "-",
            score(entry.validation) + ("~" if entry.robust_to else ""),
            score(entry.test),
            (entry.verdict or "-") + ("*" if entry.gain_of else ""),
            (entry.created or "-")[:10],
            entry.does,
        )
        for entry in entries
    )
    say_table(
        ("policy", "aliases", "kind", "metric", "validation", "test", "verdict", "created", "uses"), rows
    )
    if others := dict.fromkeys(entry.gain_of for entry in entries if entry.gain_of):
        say(f"* This is the search's verdict on {' or '.join(others)}, not on the version itself.")
    if noises := dict.fromkeys(entry.robust_to for entry in entries if entry.robust_to):
        say(f"~ Half of these rows had {' or '.join(noises)}, so compare only marked scores.")


def _say_history(found: "History") -> None:
    rows = (
        (event.at[:16].replace("T", " ") + "~" * event.estimated, _happened(found.name, event), event.why)
        for event in found.events
    )
    say_table(("when (UTC)", "what happened", "why"), rows)
    if any(event.estimated for event in found.events):
        say("~ No time was recorded. This is the date of a file, which changes when the registry is copied.")
    if found.aliases or found.rollbacks:
        say()
    for alias, version in found.aliases.items():
        say(f"The alias {alias} now points to {found.name}@{version}.")
    for back in found.rollbacks:
        say(f"To {'roll' if back.alias in found.aliases else 'bring'} {back.alias} back: {back.command}")
    if found.rollbacks:
        say("That also pins the alias, so no search moves it until you run autoaug policy unpin.")


def _happened(name: str, event: "Event") -> str:
    version, previous = f"{name}@{event.version}", f" from {name}@{event.previous}" if event.previous else ""
    match event.event:
        case "stored" | "deleted":
            return f"{version} was {event.event}"
        case "moved":
            return f"{event.alias} {f'moved{previous}' if previous else 'was given'} to {version}"
        case "removed":
            return f"{event.alias} was removed{previous}"
    return f"{event.alias} was {event.event} at {version}"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return "-" if value is None else json.dumps(value, ensure_ascii=False)
