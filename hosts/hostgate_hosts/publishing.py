"""For the hosts that install a plugin from a git repository."""

from pathlib import Path

from hostgate.core.artifact import Artifact
from hostgate.system.profile import Profile

_AUTHOR = ("-c", "user.name=hostgate", "-c", "user.email=hostgate@invalid")


def publish(profile: Profile, artifact: Artifact) -> Path:
    """A repository in the profile whose latest commit holds the artifact's files."""
    repository = profile.root / "plugin.git"
    git = ["git", f"--git-dir={repository}", *_AUTHOR]
    profile.run([*git, "init", "--quiet", "--bare", "--template="]).check()
    for step in (["add", "--all", "--force"], ["commit", "--quiet", "--allow-empty", "--message=Release"]):
        profile.run([*git, "--work-tree=.", *step], cwd=artifact.tree).check()
    return repository
