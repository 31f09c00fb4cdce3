"""Workbooks from independent writers, and xlsx files spelled out part by part."""

import datetime
import io
import zipfile

import openpyxl
import xlsxwriter
import xlwt
from openpyxl.utils.datetime import CALENDAR_MAC_1904

FORMATS = {
    datetime.date: "dd/mm/yyyy",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "h:mm AM/PM",
}


def cells_of(rows):
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            if value is not None:
                yield row, column, value


def by_openpyxl(sheets, hidden=(), is_1904=False, iso_dates=False):
    book = openpyxl.Workbook(iso_dates=iso_dates)
    book.remove(book.active)
    if is_1904:
        book.epoch = CALENDAR_MAC_1904
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row, column, value in cells_of(rows):
            sheet.cell(row + 1, column + 1, value)
    book.save(out := io.BytesIO())
    return out.getvalue()


def by_xlsxwriter(sheets, is_1904=False, **options):
    with xlsxwriter.Workbook(out := io.BytesIO(), {"date_1904": is_1904} | options) as book:
        styles = {kind: book.add_format({"num_format": code}) for kind, code in FORMATS.items()}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, column, value in cells_of(rows):
                sheet.write(row, column, value, styles.get(type(value)))
    return out.getvalue()


def by_xlwt(sheets, hidden=(), is_1904=False):
    book = xlwt.Workbook()
    book.dates_1904 = is_1904
    styles = {kind: xlwt.easyxf(num_format_str=code) for kind, code in FORMATS.items()}
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        sheet.visibility = int(name in hidden)
        for row, column, value in cells_of(rows):
            sheet.write(row, column, value, styles.get(type(value), xlwt.Style.default_style))
    book.save(out := io.BytesIO())
    return out.getvalue()


def zipped(parts):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, content in parts.items():
            file.writestr(name, content)
    return out.getvalue()


def relationships(**targets):
    items = (f'<Relationship Id="{k}" Type="x/{k}" Target="{v}"/>' for k, v in targets.items())
    return f"<Relationships>{''.join(items)}</Relationships>"


def xlsx_parts(rows, formats=(), strings="", is_1904=False, target="worksheets/sheet1.xml"):
    """Style N has the Nth of `formats`, from 1: a built-in id, or a code."""
    codes = "".join(
        f"<numFmt numFmtId='{200 + n}' formatCode='{code}'/>"
        for n, code in enumerate(formats)
        if isinstance(code, str)
    )
    ids = [0] + [200 + n if isinstance(code, str) else code for n, code in enumerate(formats)]
    styles = "".join(f'<xf numFmtId="{number}"/>' for number in ids)
    return {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": relationships(officeDocument="xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook><workbookPr date1904="{int(is_1904)}"/><sheets>'
        '<sheet name="One" r:id="worksheet"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relationships(worksheet=target, styles="styles.xml"),
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst>{strings}</sst>",
        "xl/styles.xml": f"<styleSheet><numFmts>{codes}</numFmts>"
        f'<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>{styles}</cellXfs></styleSheet>',
    }
