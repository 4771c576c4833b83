"""The release check and its stages."""

from hostgate.cli.flags import JSON, REF, RUNNING, Flag, Flags, command

AGAINST = Flag("against", "Show what changed since another run: its output folder or its report.json.")


@command(REF, *RUNNING, AGAINST)
def release_check(flags: Flags) -> int:
    """Build a commit, test it on every host, and decide."""
    from hostgate.cli import checking

    return checking.check(flags)


@command(
    Flag("from_", "The revision to upgrade from. Default: the previous release."),
    Flag("to", "The revision to upgrade to. Default: HEAD."),
    REF,
    *RUNNING,
)
def upgrade_test(flags: Flags) -> int:
    """Run the upgrade cells alone."""
    from hostgate.cli import checking

    return checking.check(flags, "upgrade")


@command(REF, *RUNNING, JSON, Flag("github", "Also set the outputs of a GitHub Actions step.", False))
def plan(flags: Flags) -> int:
    """List the cells that a release check would run."""
    from hostgate.cli.listing import show_plan

    return show_plan(flags)


@command(REF, *RUNNING)
def build(flags: Flags) -> int:
    """Build the artifacts and check them statically, for later stages to use."""
    from hostgate.cli import checking

    return checking.build(flags)


@command(
    Flag("name", "install, cases, upgrade or all.", positional=True),
    Flag("built", "The --out folder of `build`, if that is not this one's."),
    REF,
    *RUNNING,
)
def stage(flags: Flags) -> int:
    """Run one stage on the hosts, and add its records to --out."""
    from hostgate.cli import checking

    return checking.stage(flags)


@command(
    Flag("shard", "An output folder to merge. May be repeated. Default: --out itself.", many=True),
    AGAINST,
    Flag("tag", "NO-GO unless this release tag names the plugin's version."),
    Flag("ship", "On GO, copy the artifacts that were tested to this new folder, with their SHA256SUMS."),
    Flag("github", "Also write the summary, annotations and outputs of a GitHub Actions step.", False),
    REF,
    *RUNNING,
)
def report(flags: Flags) -> int:
    """Decide on the records of earlier stages or shards, and write the reports.

    Given flags that shape a plan, such as --repo or --ref, it accepts records of that plan alone.
    """
    from hostgate.cli import deciding

    return deciding.report(flags)


@command(
    Flag("dir", "A new or empty folder.", positional=True),
    Flag("suite", "Which sample: the name of the suite that it is for.", "retrieval"),
    Flag("fault", "Plant this fault in 0.3.0, by name or number."),
)
def sample(flags: Flags) -> int:
    """Write a sample plugin as a git repository with the tags v0.2.0 and v0.3.0."""
    from pathlib import Path

    from hostgate.cli.opening import write_sample
    from hostgate.cli.terminal import show

    write_sample(Path(flags.dir), flags.suite, flags.fault)
    show(f"Wrote the {flags.suite} sample to {flags.dir}.")
    return 0
