"""The checks that need a marketplace, a build or a history."""

import pytest

from hostgate.api.registry import FORMATS
from hostgate.builder.build import build, open_artifact
from hostgate.builder.contracts import Release, check_release
from hostgate.builder.source import Source
from hostgate.core.target import HostConfig
from hostgate.system.toolbox import Toolbox
from support import commit, git

MARKET, MANIFEST = ".claude-plugin/marketplace.json", "p/.claude-plugin/plugin.json"
OWN = {"source": "git-subdir", "url": "https://github.com/Acme/tools", "path": "p"}


def market(*others, **entry):
    return {
        MARKET: {"name": "m", "owner": {"name": "o"}, "plugins": [{"name": "p", "source": "./p", **entry}, *others]}
    }


@pytest.fixture
def repository(write):
    folder = write({MANIFEST: {"name": "p", "version": "1.0.0"}, "p/out.txt": "one\n", **market()})
    git(folder, "init")
    git(folder, "remote", "add", "origin", "git@github.com:acme/tools.git")
    commit(folder, {}, tag="v1.0.0")
    write({MANIFEST: {"name": "p", "version": "1.1.0"}})
    return folder


@pytest.fixture
def released(repository, tmp_path):
    def codes(*commands, unreleased=False):
        head, form = commit(repository, {}), FORMATS["claude-code"]
        config = HostConfig(package="p", marketplace=MARKET, build=commands)
        scratch = tmp_path / head
        scratch.mkdir()
        tools = Toolbox(scratch)
        with Source(str(repository), scratch) as source:
            new, old = (build(source, rev, config, form, tools, scratch / rev, {}) for rev in (head, "v1.0.0"))
        artifacts = (open_artifact(made.file, config, form, scratch) for made in (new, old))
        findings = check_release(Release(config, form, new, *artifacts, unreleased))
        return {f.code if f.severity == "error" else f"{f.code}?" for f in findings}

    return codes


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (market(version="1.1.0", source=OWN), ""),
        (market({"name": "theirs", "source": {"source": "github", "repo": "x/y"}}), ""),
        (market(source=OWN | {"ref": "main"}), ""),
        (market(source=OWN | {"ref": "v1.1.0"}), ""),
        (market(source=OWN | {"ref": "v1.0.0"}), "marketplace-pinned"),
        (market(source=OWN | {"sha": "a" * 40}), "marketplace-pinned"),
        (market(source=OWN | {"url": "https://github.com/acme/tools-old"}), "marketplace-elsewhere"),
        (market(source={"source": "github", "repo": "acme/tools"}), "marketplace-elsewhere"),
        (market(version="1.0.0"), "version-mismatch"),
        (market(name="q"), "id-mismatch"),
        (market(source="p"), "path-invalid"),
    ],
)
def test_an_entry_must_lead_to_this_package_at_this_commit(write, repository, released, codes, files, expected):
    write(files)
    assert released() == codes(repository) == set(expected.split())


def test_a_pinned_commit_with_the_same_files_is_fine(write, repository, released):
    write(market(source=OWN | {"sha": commit(repository, {})}))
    assert released() == set()


def test_an_entry_for_an_absent_folder_or_none_at_all_is_an_error(write, repository, released, codes):
    write(market(source="./gone"))
    assert (codes(repository), released()) == ({"path-missing"}, {"marketplace-elsewhere"})
    write(market(name="q", source="./gone"))
    assert released() == {"marketplace-unlisted"}


@pytest.mark.parametrize("plugins", [5, [5], [{"name": [], "source": 5}], [{"name": "p", "source": {"url": []}}]])
def test_a_malformed_marketplace_is_a_finding(write, repository, released, codes, plugins):
    write({MARKET: {"name": "m", "owner": {"name": "o"}, "plugins": plugins}})
    assert released() & codes(repository) & {"field-invalid", "field-missing"}


def test_changed_content_needs_a_higher_version(write, released):
    write({MANIFEST: {"name": "p", "version": "1.0.0"}})
    assert released() == set()
    write({"p/out.txt": "two\n"})
    assert released() == {"version-not-raised"}
    assert released(unreleased=True) == {"version-not-raised?"}
    write({MANIFEST: {"name": "p", "version": "1.0.0-rc.1"}})
    assert released() == {"version-not-raised"}
    write({MANIFEST: {"name": "p"}})
    assert released() == set()


def test_a_committed_bundle_must_match_the_rebuild(write, released):
    write({"p/package-lock.json": "{}"})
    assert released("echo one > out.txt", "chmod +x out.txt", "echo > package-lock.json") == set()
    assert released("echo two > out.txt") == {"bundle-stale"}


def test_a_credential_that_the_build_adds_is_found(released):
    assert released("echo HUB_TOKEN=q7Zk2Vm9Rw4Lp8Xc > .env") == {"credential-shipped"}
