"""Looking inside one turn, checking by hand, and keeping the cache."""

from hostgate.cli.flags import DIRTY, HOST, HOST_COPY, KEEP, LIVE, OUT, REF, SOURCE, Flag, Flags, command

_ONE_HOST = Flag("host", "A host's id, which may also follow the command alone. Default: every cached host.")


@command(
    Flag("prompt", "What the user says.", positional=True),
    HOST,
    Flag("set", "PLACEHOLDER=VALUE, such as mode=auto. May be repeated.", many=True),
    Flag("env", "VARIABLE=VALUE for the host. May be repeated.", many=True),
    Flag("call", "The tool that the scripted model calls. Default: the one that the suites call."),
    Flag("arguments", "That call's arguments, as a JSON object.", "{}"),
    REF,
    *SOURCE,
    *HOST_COPY,
    DIRTY,
    LIVE,
    KEEP,
)
def turn(flags: Flags) -> int:
    """Run one turn, and show what the plugin changed for the model."""
    from hostgate.cli.turn import show_turn

    return show_turn(flags)


@command(Flag("name", "The host's id.", positional=True), REF, *SOURCE, OUT)
def manual(flags: Flags) -> int:
    """Check a commit by hand in a desktop app, and store the answers."""
    from hostgate.cli.manual import walk_through

    return walk_through(flags)


@command(_ONE_HOST, REF, *SOURCE, *HOST_COPY, DIRTY)
def doctor(flags: Flags) -> int:
    """Show toolchains, isolation and cached hosts. With a host, also check the installed plugin."""
    from hostgate.cli import upkeep

    return upkeep.doctor(flags)


@command(_ONE_HOST)
def repair(flags: Flags) -> int:
    """Install again what has drifted in the cache, or the named host in any case."""
    from hostgate.cli import upkeep

    return upkeep.repair(flags)


@command(Flag("dry_run", "Only show the sizes.", False))
def clean(flags: Flags) -> int:
    """Show the cache's sizes, and free it."""
    from hostgate.cli import upkeep

    return upkeep.clean(flags)
