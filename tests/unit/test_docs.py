"""The manual's links lead somewhere, and its target files are valid."""

import re
import tomllib

import pytest

from hostgate.api.registry import SUITES
from hostgate.core.target import Target, validate
from hostgate.run.project import check_target
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TABLES = {*Target.model_fields, *SUITES.names()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_examples(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!http|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    for example in map(tomllib.loads, re.findall(r"```toml\n(.*?)```", text, re.DOTALL)):
        if example.keys() & TABLES:
            plugin = {"id": "example", "suites": [name for name in example if name in SUITES.names()]}
            whole = {"plugin": plugin, "hosts": {"hermes": {"package": "."}}, **example}
            check_target(target := validate(Target, whole, page.name))
            for suite in example.keys() & set(SUITES.names()):
                target.suite_config(suite, next(iter(target.hosts)), SUITES[suite].config)
