"""A report may be printed in a CI log, where `::` and `##[` start commands."""


def inert(markup: str) -> str:
    """The same XML or HTML text, spelt so that GitHub Actions finds no command in it."""
    return markup.replace("::", ":&#58;").replace("##[", "##&#91;")
