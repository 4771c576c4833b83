"""The commands that need no target file."""

from hostgate.cli.flags import JSON, Flag, Flags, command


@command(Flag("path", "A plugin's folder, its archive, or a whole repository.", positional=True), JSON)
def contracts(flags: Flags) -> int:
    """Check plugins statically, with no host, network or build."""
    from hostgate.cli.findings import show_findings

    return show_findings(flags)


@command(
    Flag("repo", "The plugin's repository. Default: the current folder."),
    Flag("workflow", "Also write the GitHub workflow.", False),
)
def init(flags: Flags) -> int:
    """Find the plugins in a repository and write its hostgate.toml."""
    from hostgate.cli.starting import start

    return start(flags)
