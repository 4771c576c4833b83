"""`junit.xml`, valid for Jenkins' junit-10 schema: a suite for each host, a case for each cell."""

from itertools import groupby
from xml.etree import ElementTree

from junit_xml import TestCase, TestSuite

from hostgate.core.record import Verdict
from hostgate.core.text import printable
from hostgate.report.gate import Decision, Report, Row
from hostgate.report.inert import inert


def _case(row: Row) -> TestCase:
    record = row.record
    said = [f"Ran on: {record.ran_on}", *(f"{c.verdict} {c}" for c in record.conditions), *record.notes]
    case = TestCase(printable(row.cell.name), printable(row.cell.host), record.seconds, printable("\n".join(said)))
    # The message is never empty: junit-xml writes a failure without one as a pass.
    message = printable(f"{row.verdict}: {record.reason}")
    summary, detail = message.partition("\n")[0][:300], f"{message}\nRerun: {printable(row.rerun)}"
    if row.waivers:
        case.add_skipped_info(printable(f"{row.verdict}, waived: {' '.join(w.reason for w in row.waivers)}"), detail)
    elif row.verdict is Verdict.FAIL:
        case.add_failure_info(summary, detail)
    elif row.red:
        case.add_error_info(summary, detail)
    return case


def _suite(report: Report, host: str, rows: list[Row]) -> ElementTree.Element:
    ran_on = max((row.record.ran_on for row in rows), key=lambda ran_on: bool(ran_on.host_version))
    shipped = report.artifacts.get(host)
    properties = {
        "decision": report.decision,
        "commit": report.plan.commit,
        "artifact": f"{shipped.name} {shipped.sha256}" if shipped else "",
        "host": str(ran_on),
        "install_method": ran_on.install_method,
        "isolation": ran_on.isolation,
        "system": ran_on.system,
        **ran_on.runtimes,
    }
    for number, waiver in enumerate(report.plan.waivers, 1):
        unused = "" if report.waived_by(waiver) else " (unused)"
        properties[f"waiver_{number}"] = f"{waiver.cells} {waiver.verdict}: {waiver.reason}{unused}"
    if report.comparison:
        properties["against"] = report.comparison.summary
        moved = {change.cell: f"{change.before} to {change.after}" for change in report.comparison.changes}
        properties |= {f"changed {row.cell.name}": moved.get(row.cell.name, "") for row in rows}
    return _element(host, list(map(_case, rows)), properties)


def _element(name: str, cases: list[TestCase], properties: dict[str, str]) -> ElementTree.Element:
    cleaned = {printable(key): printable(value) for key, value in properties.items() if value}
    suite: ElementTree.Element = TestSuite(name, cases, properties=cleaned).build_xml_doc("utf-8")
    del suite.attrib["disabled"]  # the schema does not allow it
    return suite


def _refusal(report: Report) -> ElementTree.Element:
    case = TestCase("decision", "hostgate")
    case.add_error_info(printable(" ".join(report.reasons)))
    return _element("hostgate", [case], {"decision": report.decision})


def render(report: Report) -> str:
    root = ElementTree.Element("testsuites", name=printable(report.headline))
    root.extend(_suite(report, host, list(rows)) for host, rows in groupby(report.rows, lambda row: row.cell.host))
    if report.decision is Decision.NO_GO and not report.red:  # or a reader of this file alone would see all green
        root.append(_refusal(report))
    for count in ("tests", "failures", "errors"):
        root.set(count, str(sum(int(suite.attrib[count]) for suite in root)))
    for element in root.iter():
        if "time" in element.attrib:  # the schema allows three decimals
            element.set("time", f"{float(element.attrib['time']):.3f}")
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + inert(ElementTree.tostring(root, encoding="unicode")) + "\n"
