"""Shorthand that the CRM tests share."""

import datetime as dt
import zipfile
from decimal import Decimal
from pathlib import Path
from xml.sax.saxutils import escape

from click.testing import CliRunner
from sqlalchemy import func, select

from briefing.cli.imports import command
from briefing.crm.batches import open_batch
from briefing.crm.history import account_history
from briefing.crm.importing import import_files
from briefing.crm.lookup import match_account
from briefing.text.names import parse_attendee
from briefing.users import LOCAL_USER, User

EXPORTS = Path(__file__).with_name("exports")
REP = User("rep", "Leo Marsh", "rep")
TODAY = dt.date(2027, 1, 11)


def days(offset):
    return TODAY + dt.timedelta(days=offset)


def rows_in(workspace, *some):
    with workspace.db.connect() as connection:
        return [connection.scalar(select(func.count()).select_from(table)) for table in some]


def store(workspace, *records, source="file"):
    with open_batch(workspace, LOCAL_USER, source, "test") as batch:
        batch.add(records)
    return batch


def match(workspace, company, *attendees, user=REP, **options):
    return match_account(workspace, user, company, attendees=[parse_attendee(typed) for typed in attendees], **options)


def history(workspace, company, *attendees, **options):
    account = match(workspace, company, **options).account
    return account_history(workspace, REP, account, [parse_attendee(typed) for typed in attendees], TODAY)


def deal_names(workspace, company, **options):
    return sorted(deal.name for deal in history(workspace, company, **options).deals)


def lines(facts):
    return [f"{fact.label}: {fact.text}" for fact in facts]


def csv_file(workspace, *rows, name="export.csv", encoding="utf-8"):
    path = workspace.home / name
    path.write_bytes("".join(f"{row}\n" for row in rows).encode(encoding))
    return path


def load(workspace, *rows, missing=None, encoding="utf-8", reading=None):
    """Import one file of these lines."""
    path = csv_file(workspace, *rows, encoding=encoding)
    return import_files(workspace, LOCAL_USER, [path], reading=reading, missing=missing)


def run_command(workspace, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), env={"BRIEFING_HOME": str(workspace.home)})


def workbook(path, **sheets):
    """An .xlsx file, in which a date is a styled number as in Excel's own. A Decimal is formatted as euros."""

    def cell(value):
        if isinstance(value, dt.date):
            return f'<c s="1"><v>{(value - dt.date(1899, 12, 30)).days}</v></c>'
        if isinstance(value, Decimal):
            return f'<c s="2"><v>{value}</v></c>'
        return (
            f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
            if isinstance(value, str)
            else f"<c><v>{value}</v></c>"
        )

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    names = "".join(
        f'<sheet name="{name}" r:id="{name}" state="{"hidden" if "hidden" in name else "visible"}"/>' for name in sheets
    )
    targets = "".join(
        f'<Relationship Id="{name}" Type="{office}/worksheet" Target="worksheets/{name}.xml"/>' for name in sheets
    )
    with zipfile.ZipFile(path, "w") as book:
        book.writestr(
            "_rels/.rels",
            f'<Relationships><Relationship Id="a" Type="{office}/officeDocument" '
            'Target="xl/workbook.xml"/></Relationships>',
        )
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{names}</sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{targets}</Relationships>")
        book.writestr(
            "xl/styles.xml",
            '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="#,##0.00 [$€-407]"/></numFmts>'
            '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>',
        )
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            book.writestr(f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>")
    return path
