"""The search for the commit, or the host release, that broke a cell."""

from hostgate.cli.flags import OUT, REF, REQUIRE_GO, RUNNING, Flag, Flags, command

# No default for --out: these commands run in the user's checkout and leave nothing there.
_SHARED = (
    *(flag for flag in RUNNING if flag is not OUT),
    Flag("from_", "The revision that upgrade cells start from. Default: one release for the whole range."),
)


@command(
    Flag("good", "A revision at which the cells pass."),
    Flag("bad", "A revision at which they fail. Default: HEAD, or the latest host version."),
    Flag("releases_of", "Search this host's published versions, with the plugin fixed. --good and --bad are versions."),
    REF,
    Flag("out", "A folder for the culprit's reports and evidence. Default: none are kept."),
    *_SHARED,
)
def bisect(flags: Flags) -> int:
    """Find the first commit, or the first host version, at which cells fail."""
    from hostgate.cli.bisect.command import run_bisect

    return run_bisect(flags)


@command(
    Flag("out", "A folder for this commit's reports and evidence. Default: none are kept."),
    *(flag for flag in _SHARED if flag is not REQUIRE_GO),
)
def bisect_step(flags: Flags) -> int:
    """Judge one commit for `git bisect run`: exit 0 if good, 1 if bad, 125 to skip, 128 to abort."""
    from hostgate.cli.bisect.step import run_step

    return run_step(flags)
