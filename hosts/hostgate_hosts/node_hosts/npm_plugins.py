"""Installing an npm plugin with loopback only.

`fetch` downloads the plugin's dependencies. `registry` serves them and the plugin's siblings, so that the host's own
package manager, whichever it is, resolves and installs them as it would for a user.
"""

import re
import shutil
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from hostgate.core.artifact import Artifact
from hostgate.core.errors import BlockedError
from hostgate.core.model import Json, digest
from hostgate.system.archive import unpack
from hostgate.system.files import read_json, write_json
from hostgate.system.toolbox import Toolbox

_INDEX = "npm-index.json"  # package name: version: manifest
_NEEDED = ("dependencies", "optionalDependencies")
_MANIFEST = (*_NEEDED, "peerDependencies", "peerDependenciesMeta", "bundleDependencies", "bin", "os", "cpu", "libc")
_LOCAL = re.compile(r"file:|link:|workspace:|catalog:|[./]")


def _manifest(tree: Path) -> Json:
    file = tree / "package.json"
    return dict(read_json(file)) if file.exists() else {}


def _tarball(name: str, version: str) -> str:
    """As `npm pack` names it."""
    return f"{name.removeprefix('@').replace('/', '-')}-{version}.tgz"


def _project(artifact: Artifact, kinds: list[str], siblings: dict[str, str]) -> Json:
    """A manifest that needs what the plugin needs. A local path is left for the install to fail on, as for a user."""
    manifest = _manifest(artifact.tree)
    project: Json = {
        kind: {
            name: siblings.get(name, spec)
            for name, spec in (manifest.get(kind) or {}).items()
            if name in siblings or not _LOCAL.match(spec)
        }
        for kind in kinds
    }
    project["peerDependenciesMeta"] = manifest.get("peerDependenciesMeta", {})
    project["overrides"] = (manifest.get("overrides", {}) if "devDependencies" in kinds else {}) | siblings
    return project


def fetch(tools: Toolbox, artifact: Artifact, *, peers: bool = True, dev: bool = False) -> None:
    """Fill `artifact.dependencies` for `registry`.

    `peers`: the host installs peer dependencies. `dev`: the host runs `npm install --omit=dev` in the plugin's folder,
    but only if it has other dependencies; npm then resolves the development dependencies without downloading them.
    """
    manifest = _manifest(artifact.tree)
    kinds = [*_NEEDED, *["peerDependencies"] * peers, *["devDependencies"] * dev]
    if not any(manifest.get(kind) for kind in (_NEEDED if dev else kinds)):
        return
    tools.node()
    folder = Path(tempfile.mkdtemp(dir=tools.home))
    siblings = {}
    for file in (file for file in artifact.siblings if file.suffix == ".tgz"):
        sibling = _manifest(unpack(file, folder / "siblings" / file.name) / "package")
        siblings[sibling["name"]] = f"file:{file}"
        shutil.copy(file, artifact.dependencies / _tarball(sibling["name"], sibling["version"]))
    project = _project(artifact, kinds, siblings)
    # The previous release and a re-versioned copy mostly need the same packages.
    if not (fetched := tools.home / f"npm-{digest(project, peers)[:16]}").exists():
        _download(tools, folder, project, siblings, peers=peers).rename(fetched)
    shutil.copytree(fetched, artifact.dependencies, dirs_exist_ok=True)


def _download(tools: Toolbox, folder: Path, project: Json, siblings: Container[str], *, peers: bool) -> Path:
    """A new folder with the index and the tarballs that a project resolves to."""
    write_json(folder / "package.json", project)
    (into := folder / "fetched").mkdir()
    install = [
        "npm",
        "install",
        "--ignore-scripts",
        "--omit=dev",
        "--package-lock",
        *["--legacy-peer-deps"] * (not peers),
    ]
    tools.run(install, cwd=folder, env={"npm_config_omit_lockfile_registry_resolved": "true"}).check()

    index: Json = {}
    downloads = set()
    for path, locked in sorted(read_json(folder / "package-lock.json")["packages"].items()):
        if not path or locked.get("inBundle"):
            continue
        name, version = locked.get("name") or path.rpartition("node_modules/")[2], locked["version"]
        if name not in siblings and "resolved" in locked:
            raise BlockedError(
                f"The dependency {name} comes from git or a URL, and installs run with loopback only. "
                "Publish it to a registry, bundle it, or list it under `siblings`."
            )
        index.setdefault(name, {})[version] = {key: locked[key] for key in (*_MANIFEST, "integrity") if key in locked}
        if name not in siblings and (folder / path).is_dir():  # not so for another platform's, or a development one
            downloads.add(f"{name}@{version}")
    if downloads:
        tools.run(["npm", "pack", "--pack-destination", into, *sorted(downloads)]).check()
    write_json(into / _INDEX, index)
    return into


def _listing(name: str, versions: Json, url: str) -> Json:
    def published(version: str) -> Json:
        dist = {"tarball": f"{url}/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"}
        manifest = dict(versions[version])
        if integrity := manifest.pop("integrity", None):
            dist["integrity"] = integrity
        return {**manifest, "name": name, "version": version, "dist": dist}

    latest = max(versions, key=lambda version: ("-" not in version, [*map(int, re.findall(r"\d+", version))]))
    return {"name": name, "dist-tags": {"latest": latest}, "versions": {v: published(v) for v in versions}}


@contextmanager
def registry(artifact: Artifact) -> Iterator[dict[str, str]]:
    """Serve what `fetch` left, and give the variables that point npm, pnpm and Bun at it."""
    # Slow imports, which planning must not pay for.
    from aiohttp import web

    from hostgate.recorder.serving import Servers

    file = artifact.dependencies / _INDEX
    index = read_json(file) if file.exists() else {}

    async def answer(request: web.Request) -> web.StreamResponse:
        name, _, wanted = request.match_info["path"].partition("/-/")
        if name in index and not wanted:
            return web.json_response(_listing(name, index[name], f"http://{request.host}"))
        for version in index.get(name, ()):
            if wanted == f"{name.rpartition('/')[2]}-{version}.tgz":
                return web.FileResponse(artifact.dependencies / _tarball(name, version))
        raise web.HTTPNotFound

    app = web.Application()
    app.router.add_get("/{path:.*}", answer)
    with Servers() as servers:
        yield {"npm_config_registry": servers.serve(app), "npm_config_update_notifier": "false"}
