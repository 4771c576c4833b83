import pytest

from hostgate.api.format import Packing, folder_reader
from hostgate.core.artifact import Identity
from hostgate.system.archive import unpack
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.formats.raven import RavenFormat
from support import edit

FORM = RavenFormat()
TOOL = '[[plugin.contributes.tools]]\nname = "find"\nfactory = "probe.tools:make"\n'
MANIFEST = f'[plugin]\nid = "probe"\nversion = "1.0.0"\nenabled_by_default = true\n{TOOL}'
PROJECT = """[project]
name = "probe"
version = "1.0.0"
entry-points."raven.plugins".probe = "probe"
[build-system]
requires = ["uv_build>=0.9,<1"]
build-backend = "uv_build"
"""
IDENTITY = Identity(id="probe", version="1.0.0", tools=("find",))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.fixture
def plain(tmp_path):
    return write(tmp_path / "plain", {"raven-plugin.toml": MANIFEST, "probe/tools.py": "def make(ctx): ..."})


@pytest.fixture
def project(tmp_path):
    package = {"raven-plugin.toml": MANIFEST, "__init__.py": "", "tools.py": "def make(ctx): ..."}
    write(tmp_path / "project/src/probe", package)
    return write(tmp_path / "project", {"pyproject.toml": PROJECT})


def shipped(source):
    (into := source.with_name("out")).mkdir()
    file = FORM.pack(Packing(source, source, None, into, Toolbox(source.parent)))
    return FORM.tree(unpack(file, source.with_name("unpacked")))


def codes(tree):
    return [finding.code for finding in FORM.check(tree) if finding.severity == "error"]


@pytest.mark.parametrize("kind", ["plain", "project"])
def test_a_sound_plugin_is_the_same_in_source_and_as_shipped(request, kind):
    source = request.getfixturevalue(kind)
    for tree in (source, shipped(source)):
        assert FORM.identify(folder_reader(tree)) == IDENTITY
        assert list(FORM.check(tree)) == []


def test_another_python_project_is_no_plugin(tmp_path):
    assert FORM.identify(folder_reader(write(tmp_path, {"pyproject.toml": '[project]\nname = "x"'}))) is None


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("[plugin]", "[plugin", "manifest-invalid"),
        ("[plugin]", "\ufeff[plugin]", "manifest-invalid"),
        (MANIFEST, 'id = "probe"', "manifest-invalid"),
        ('id = "probe"', 'id = ""', "manifest-invalid"),
        ('"1.0.0"', "1.0", "manifest-invalid"),
        ("= true", '= "maybe"', "manifest-invalid"),
        ("= true", "= true\nconfig_schema = 3", "manifest-invalid"),
        ("[[plugin.contributes.tools]]", "[plugin.contributes.tools]", "manifest-invalid"),
        ('name = "find"\n', "", "manifest-invalid"),
        ("tools:make", "tools.make", "manifest-invalid"),
        (TOOL, TOOL * 2, "manifest-invalid"),
        ("enabled_by_default = true", "", "never-enabled"),
        ("probe.tools", "probe.renamed", "path-missing"),
        (":make", ":build", "factory-missing"),
    ],
)
def test_what_raven_would_refuse_is_found(plain, old, new, code):
    edit(plain / "raven-plugin.toml", old, new)
    assert codes(plain) == [code]


def test_a_factory_in_another_package_is_only_a_warning(plain):
    edit(plain / "raven-plugin.toml", "probe.tools", "engine.tools")
    assert [(found.code, found.severity) for found in FORM.check(plain)] == [("path-missing", "warning")]


def test_a_missed_bump_is_found_in_source_and_in_the_wheel(project):
    edit(project / "pyproject.toml", "1.0.0", "1.1.0")
    assert codes(project) == codes(shipped(project)) == ["version-mismatch"]


def test_a_wheel_without_the_entry_point_is_found(project):
    edit(project / "pyproject.toml", "raven.plugins", "raven.plugin")
    assert codes(shipped(project)) == ["entry-point-missing"]


def test_a_package_without_its_manifest_is_found(project):
    (project / "src/probe/raven-plugin.toml").unlink()
    assert codes(project) == ["path-missing"]


def test_a_new_version_goes_into_both_files(project):
    FORM.reversion(project, "2.0.0")
    assert FORM.identify(folder_reader(project)).version == "2.0.0"
    assert codes(project) == []
