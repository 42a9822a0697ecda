"""
One table of staff in many forms. Each has the options that training needs, if it needs any.

The label depends on every column, so a model that misreads one gets some samples wrong.
"""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd

N = 24
_I = np.arange(N)
STAFF = pd.DataFrame(
    {
        "team": np.where(_I % 6 == 1, "Köln", np.where(_I % 2, "north", "south")),
        "pay": np.where(_I % 6 == 2, 85_000, 41_000) + 250 * _I,
        "rate": np.where(_I % 6 == 3, np.nan, 1.25 + _I % 5),
        "joined": pd.to_datetime(np.where(_I % 6 == 4, "2021-11-02", "2021-03-12")),
    }
)
STAFF.loc[0, "joined"] = pd.Timestamp("2021-01-30")
STAFF["grade"] = np.where(np.isin(_I % 6, [1, 2, 3, 4]), "high", "low")
TOTAL = ["Total", int(STAFF.pay.sum()), STAFF.rate.sum(), None, None]


def csv(frame=STAFF, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def saved(method, frame=STAFF, **options):
    buffer = io.BytesIO()
    getattr(frame, method)(buffer, **options)
    return buffer.getvalue()


def german(frame=STAFF, **options):
    grouped = frame.assign(pay=[f"{pay:,}".replace(",", ".") for pay in frame.pay])
    return csv(grouped, sep=";", decimal=",", date_format="%d.%m.%Y", **options)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _arff():
    kinds = ["{Köln,north,south}", "integer", "real", "date yyyy-MM-dd", "{high,low}"]
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(STAFF, kinds))
    return f"@relation staff\n{head}@data\n{csv(header=False, na_rep='?')}"


def _libsvm():
    rows = zip(STAFF.grade, STAFF.team == "Köln", STAFF.pay, STAFF.rate.fillna(0), STAFF.joined)
    return "".join(
        f"{grade} {'1:1 ' * away}2:{pay} {f'3:{rate} ' * (rate > 0)}4:{joined.month}\n"
        for grade, away, pay, rate, joined in rows
    )


def _subtotals():
    lines = [HEAD]
    for name, part in (("First half", STAFF[:12]), ("Second half", STAFF[12:])):
        lines += [csv(part, header=False), f"{name} total,{part.pay.sum()},{part.rate.sum()},,\n"]
    return "".join(lines) + f"Grand total,{TOTAL[1]},{TOTAL[2]},,\n"


CSV, BODY = csv(), csv(header=False)
HEAD, SUMS = CSV.removesuffix(BODY), f"{TOTAL[1]},{TOTAL[2]}"
ROWS = STAFF.astype(object).where(STAFF.notna(), None).to_numpy().tolist()
UNITS = HEAD + ",EUR,per hour,,\n" + BODY
MARKED = STAFF.fillna({"rate": -99.9})
SPARSE = STAFF.assign(joined=STAFF.joined.mask(_I == 0))  # no day above 12 is left

FORMS = {
    "clean": CSV,
    "tabs": csv(sep="\t"),
    "bars": csv(sep="|"),
    "spaces": csv(sep=" ", na_rep="?"),
    "colons": (csv(sep=":"), {"sep": ":"}),
    "colons without a header": (csv(sep=":", header=False), {"sep": ":"}),
    "German": german(),
    "German without a header": german(header=False),
    "German with a mark": (german(MARKED), {"missing": "-99,9"}),
    "German in whole numbers": (german(MARKED.astype({"rate": int})), {"decimal": ","}),
    "quoted decimal commas": csv(decimal=","),
    "Excel's sep line": "sep=;\r\n" + csv(sep=";", lineterminator="\r\n"),
    "all quoted": csv(quoting=1),
    "as R writes": csv(quoting=2, index=True).replace(',"",', ",NA,"),
    "UTF-16": CSV.encode("utf-16"),
    "cp1252": CSV.encode("cp1252"),
    "cp850": (CSV.encode("cp850"), {"encoding": "cp850"}),
    "day first": csv(date_format="%d/%m/%Y"),
    "month first": csv(date_format="%m/%d/%y"),
    "dates in doubt": (csv(SPARSE, date_format="%d/%m/%Y"), {"dates": "dmy"}),
    "times of day": csv(STAFF.assign(joined=[f"{day.month}:{day.day:02}" for day in STAFF.joined])),
    "a number as a mark": (csv(MARKED), {"missing": "-99.90"}),
    "words as marks": (csv(na_rep="lost"), {"missing": "gone,lost"}),
    "accounting": csv(STAFF.assign(pay=[f" ${pay:,}.00 " for pay in STAFF.pay])),
    "units": csv(STAFF.assign(pay=[f"{pay} kr" for pay in STAFF.pay])),
    "per cent": csv(STAFF.assign(rate=STAFF.rate.map("{}%".format, na_action="ignore"))),
    "mixed case": CSV.replace("Köln", "KÖLN", 1),
    "title": "Staff\n\n" + CSV,
    "padded title": "Staff,,,,\nExported,2024-05-01,,,\n,,,,\n" + CSV,
    "padded title without a header": "Staff,,,,\n" + BODY,
    "comments": "# made by hand, twice\n" + CSV + "# the end\n",
    "footer": CSV + "\nSource: payroll\n",
    "footer with commas": CSV + "Source: payroll, finance, 2024\n",
    "padded footer": CSV + "Source: payroll,,,,\n",
    "footer of one word": CSV + "confidential,,,,\n",
    "footer with a value": CSV + ",,,,\nExported,2024-05-01,,,\n",
    "ruler": HEAD + "----,---,----,------,-----\n" + BODY,
    "dashes for units": HEAD + "-,-,-,-,-\n" + BODY,
    "rulers all round": "===,===,===,===,===\n".join(["", HEAD, BODY, ""]),
    "psql": csv(sep="|").replace("\n", "\n----+---+----+------+-----\n", 1) + "(24 rows)\n",
    "totals": CSV + f"Total,{SUMS},,\n",
    "totals with a label": CSV + f"All,{SUMS},,all\n",
    "totals without a word": CSV + f",{SUMS},,\n",
    "totals without a header": BODY + f"Total,{SUMS},,\n",
    "totals with a mean": CSV + f"Total,{TOTAL[1]},{STAFF.rate.mean():.2f},,\n",
    "totals of two years": CSV + f"Total,{SUMS},,\nLast year,1200000,50,,\n",
    "footer with a name": CSV + "checked by,J. Doe,,,\n",
    "totals first": HEAD + f"Total,{SUMS},,\n" + BODY,
    "totals, means and a footer": CSV
    + f"Sum,{SUMS},,\nAverage,{STAFF.pay.mean():.0f},{STAFF.rate.mean():.1f},,\n\nSource: us\n",
    "German totals": german() + f"Gesamt;{TOTAL[1]:,};{TOTAL[2]:.0f};;\n".replace(",", "."),
    "subtotals": _subtotals(),
    "names above units": (UNITS, {"header": 1}),
    "units as names": (UNITS, {"header": 2}),
    "repeated header": CSV.replace("\nnorth", "\n" + HEAD + "north", 1),
    "repeated column": csv(STAFF[["team", "pay", "rate", "pay", "joined", "grade"]]),
    "repeated name": CSV.replace("rate", "pay"),
    "numbers as names": ("0,50000,3,4,grade\n" + BODY, {"header": True}),
    "unnamed column": CSV.removeprefix("team"),
    "no header": BODY,
    "no header, label first": (csv(STAFF.iloc[:, ::-1], header=False), {"target": 0}),
    "no header, with an index": csv(header=False, index=True),
    "no header, empty first column": "".join("," + line for line in BODY.splitlines(True)),
    "no header, empty last column": (BODY.replace("\n", ",\n"), {"target": 4}),
    "empty rows and column": CSV.replace("\n", ",\n,,,,,\n"),
    "pandas index": csv(index=True),
    "R's row names": csv(index=True, index_label=False),
    "an id to drop": (csv(index=True, index_label="id"), {"drop": "id"}),
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zip": zipped(**{"staff.csv": CSV, "__MACOSX/._staff.csv": "x"}),
    "ARFF": _arff(),
    "LIBSVM": _libsvm(),
    "xlsx": saved("to_excel", index=False),
    "xlsx with index and margin": saved("to_excel", startrow=2, startcol=1),
    "xlsx with a margin and no header": saved("to_excel", startcol=1, header=False, index=False),
    "xlsx report": workbook(a=[["Staff"], [], list(STAFF), *ROWS, TOTAL, [], ["Source: us"]]),
    "xlsx with two tables": (workbook(a=ROWS[:3], b=[list(STAFF), *ROWS]), {"sheet": "b"}),
    "Parquet": saved("to_parquet"),
    "Parquet with a mark": (saved("to_parquet", MARKED), {"missing": -99.9}),
    "Parquet with totals": saved("to_parquet", pd.DataFrame([*ROWS, TOTAL], columns=list(STAFF))),
    "Stata": saved("to_stata", STAFF.astype({"team": "category"})),
    "Stata 15 with a mark": (saved("to_stata", MARKED, version=118), {"missing": -99.9}),
}


def form(name):
    """The bytes of a form, and the options for training on it."""
    content, options = FORMS[name] if isinstance(FORMS[name], tuple) else (FORMS[name], {})
    return content.encode() if isinstance(content, str) else content, options
