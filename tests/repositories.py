"""The smallest plugin repository that plans and builds."""

from support import commit, git

TARGET = '[plugin]\nid = "demo"\n\n[hosts.hermes]\npackage = "plugin"\n'


def manifest(version, folder="plugin"):
    return {f"{folder}/plugin.yaml": f"name: demo\nversion: {version}\ndescription: A demo.\n"}


def new_repository(folder):
    git(folder.parent, "init", "--quiet", "--initial-branch=main", folder.name)
    return folder


def new_plugin(folder, target=TARGET, tag="v1.0.0"):
    files = {**manifest("1.0.0"), "plugin/__init__.py": "def register(ctx):\n    ctx.register_memory_provider(None)\n"}
    commit(new_repository(folder), files | ({"hostgate.toml": target} if target else {}), "Begin", tag)
    return folder


def contents(folder):
    """Every file's bytes, those in .git included."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
