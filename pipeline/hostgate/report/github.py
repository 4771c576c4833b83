"""The step summary and the annotations of GitHub Actions, within its limits."""

from collections.abc import Iterator

from hostgate.core.text import excerpt, for_terminal
from hostgate.report import markdown
from hostgate.report.gate import Decision, Report

SUMMARY_BYTES = 1 << 20  # GitHub drops a larger summary whole
ANNOTATIONS = 10  # of each level, for one step
_DETAILED = 20
_CUT = "\n\nThe summary ends here, at GitHub's limit. The rest is in report.html.\n"


def summary(report: Report) -> str:
    whole = markdown.render(report, detailed=_DETAILED).encode()
    if len(whole) <= SUMMARY_BYTES:
        return whole.decode()
    return whole[: SUMMARY_BYTES - len(_CUT)].rpartition(b"\n")[0].decode() + _CUT


def _command(level: str, title: str, message: str) -> str:
    def escaped(text: str, special: str) -> str:
        return for_terminal(text).translate({ord(character): f"%{ord(character):02X}" for character in special})

    title, message = escaped(title[:200], "%\n:,"), escaped(message, "%\n")
    return f"::{level} title={title}::{message}"


def annotations(report: Report) -> Iterator[str]:
    """Workflow commands, a line each: the decision, then the first causes, then the unused waivers."""
    level = "error" if report.decision is Decision.NO_GO else "notice"
    yield _command(level, f"hostgate: {report.decision}", excerpt("\n".join([report.headline, *report.reasons]), 2000))
    # The runner adds an error of its own when the step fails.
    for first, *alike in report.causes[: ANNOTATIONS - 2]:
        title = f"{first.verdict} {first.cell.name}" + (f" and {len(alike)} more" if alike else "")
        yield _command("error", title, f"{excerpt(first.record.reason, 2000)}\nRerun: {first.rerun}")
    if report.decision is Decision.GO:  # only a whole run shows that a waiver is needless
        for waiver in [waiver for waiver in report.plan.waivers if not report.waived_by(waiver)][:ANNOTATIONS]:
            yield _command("warning", f"Unused waiver {waiver.cells}", excerpt(waiver.reason))
