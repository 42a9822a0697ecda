import gzip
import io
from datetime import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddmodels.data import dataset_names, load_dataset, read_table
from oddmodels.data.reader import column_names
from oddmodels.errors import InputError
from tests.needs import need_shared

# Most tests look at the notes, which hold the same warnings.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CLEAN = pd.DataFrame(
    {
        "weight": [1.5, 2.25, np.nan, 4000.5, -0.125, 3.0],
        "legs": [4, 2, 4, 0, 8, 4],
        "coat": ["café", "dark, long", "café", None, "red", "red"],
        "risk": ["None", "NA", "None", "high", "NA", "high"],
    }
)
CSV = CLEAN.to_csv(index=False, lineterminator="\n")
ARFF = """% a comment
@RELATION pets
@attribute weight REAL
@attribute legs integer
@attribute 'coat' {café,'dark, long',red}
@attribute risk {None,NA,high}
@data
1.5,4,café,None
2.25, 2, 'dark, long', NA
% another
?,4,"café",None
{0 4000.5, 2 ?, 3 high}
-0.125,8,red,NA
3,4,red,high
"""


def saved(method, frame=CLEAN, **options):
    buffer = io.BytesIO()
    getattr(frame, method)(buffer, **options)
    return buffer.getvalue()


def csv(**options):
    return saved("to_csv", **{"index": False} | options)


FORMS = {
    "clean": CSV,
    "tabs": csv(sep="\t"),
    "bars": csv(sep="|"),
    "spaces": csv(sep=" ", na_rep="?"),
    "semicolons and decimal commas": csv(sep=";", decimal=","),
    "quoted decimal commas": csv(decimal=","),
    "Excel's sep line": b"sep=;\r\n" + csv(sep=";"),
    "all quoted": csv(quoting=1),
    "CRLF": csv(lineterminator="\r\n"),
    "CR": csv(lineterminator="\r"),
    **{name: CSV.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")},
    "title": "Pets\n\n" + CSV,
    "title with commas": "Pets, by weight, 2024\nSource: the vet\n" + CSV,
    "padded title": "Pets,,,\nExported,2024-05-01,,\n,,,\n" + CSV,
    "comments": "# made by hand, twice\n" + CSV + "# the end\n",
    "footer": CSV + "\nSource: the vet,,,\n",
    "ruler": CSV.replace("\n", "\n---,---,-,-\n", 1),
    "empty rows": CSV.replace("\n", "\n,,,\n\n"),
    "empty column": CSV.replace("\n", ",\n"),
    "separator after data only": CSV.replace("\n", ",\n").replace(",\n", "\n", 1),
    "repeated header": CSV.replace("\n3.0", "\nweight,legs,coat,risk\n3.0"),
    "padding": CSV.replace(",4,", " , 4 , "),
    "question marks": csv(na_rep="?"),
    "NA among numbers": CSV.replace("\n,4", "\nNA,4"),
    "thousands": CSV.replace("4000.5", '"4,000.5"').replace("-0", "\u22120"),
    "pandas index": csv(index=True),
    "shuffled index": saved("to_csv", CLEAN.set_axis([9, 3, 3, 70, 1, 2])),
    "index saved twice": saved("to_csv", CLEAN.reset_index(names="Unnamed: 0")),
    "R's row names": csv(index=True, index_label=False),
    "gzip": gzip.compress(CSV.encode()),
    "ARFF": ARFF,
    "xlsx": saved("to_excel", index=False),
    "xlsx with index and margin": saved("to_excel", startrow=2, startcol=1),
    "Parquet": saved("to_parquet"),
    "Parquet with index": saved("to_parquet", CLEAN.set_axis(list("fedcba"))),
}


def load(content, *args, **options):
    return load_dataset(
        content if isinstance(content, bytes) else content.encode(), *args, **options
    )


def table_of(dataset):
    return dataset.X.join(dataset.y)


def assert_same(frame, expected):
    pd.testing.assert_frame_equal(frame.fillna(np.nan), expected.fillna(np.nan), check_exact=True)


@pytest.mark.parametrize("form", FORMS)
def test_each_saved_form_gives_the_clean_table(form):
    assert_same(table_of(load(FORMS[form])), CLEAN)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}])
def test_a_file_without_a_header_keeps_its_first_row(options):
    dataset = load(csv(header=False, **options))
    assert_same(table_of(dataset), CLEAN.set_axis(["x0", "x1", "x2", "x3"], axis=1))
    assert any("no header" in note for note in dataset.notes)


@pytest.mark.parametrize("name", ["iris", "tic-tac-toe", "monks-2", "dnf/8-3-3"])
@pytest.mark.parametrize("header", ["names", "numbered", "numbered features", "none"])
def test_the_header_is_found_in_numeric_and_in_text_tables(name, header):
    table = table_of(load_dataset(name)).sample(60, random_state=0)
    if header.startswith("numbered"):
        last = table.shape[1] - 1
        table.columns = [*range(last), last if header == "numbered" else "y"]
    dataset = load(table.to_csv(index=False, header=header != "none"))
    assert table_of(dataset).to_numpy().tolist() == table.to_numpy().tolist()


@given(st.lists(st.floats(-1e300, 1e300), min_size=2, max_size=6), st.sampled_from(".,"))
def test_numbers_are_read_exactly(values, decimal):
    frame = pd.DataFrame({"x": [*values, 0.5], "y": "a"})
    text = frame.to_csv(index=False, sep=";", decimal=decimal)
    assert load(text).X["x"].tolist() == [*values, 0.5]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "1.234", "12"], [1234.5, 1234, 12]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "0.678"], [1.234, 0.678]),
        ([" $-   ", " $1,234.50 ", " $  (5.00)", "-   €"], [0, 1234.5, -5, 0]),
        ([f"{i},5 kg" for i in range(11)], [i + 0.5 for i in range(11)]),
        ([f"EUR {i}" for i in range(11)], list(range(11))),
        ([f"ICD {i}" for i in range(11)], [f"ICD {i}" for i in range(11)]),
        ([f"{i:02}X" for i in range(11)], [f"{i:02}X" for i in range(11)]),
        (["36 months", "60 months"], ["36 months", "60 months"]),
        (["1", ".", ".a", "2"], [1, -1, -1, 2]),
        (["yes", "Yes", "yes", "NO", "no", "no"], ["yes"] * 3 + ["no"] * 3),
        (["Aa", "aa", "AA"], ["Aa", "aa", "AA"]),
        (["31/01/24", "1-Feb-55"], [pd.Timestamp("2024-01-31"), pd.Timestamp("1955-02-01")]),
        (["9:15", "17:00:30", "1:05 PM"], [time(9, 15), time(17, 0, 30), time(13, 5)]),
        (["9:15", "3:1"], ["9:15", "3:1"]),
        (["1.2.10", "40/30/30"], ["1.2.10", "40/30/30"]),
        (["$5", "($1.50)", "2.5-"], [5, -1.5, -2.5]),
        (["5%", "12.5 %"], [5, 12.5]),
        (["TRUE", "false"], [True, False]),
        (["2", "4", "5more"], ["2", "4", "5more"]),
        (["1_000", "2_000"], ["1_000", "2_000"]),
        (["NA", "EU"], ["NA", "EU"]),
        (["31/01/2024", "01/02/2024"], [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")]),
        (["2024-01-31", "1 Feb 2024"], [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")]),
    ],
)
def test_cells_as_people_write_them(cells, expected):
    values = load("x;y\n" + "".join(f"{cell};a\n" for cell in cells)).X["x"]
    assert [-1 if pd.isna(value) else value for value in values] == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["-1", "1"], [-1, 1]),
        (["1", "1.0", "2"], [1, 1, 2]),
        (["0.5", "1.0"], [0.5, 1.0]),
        (["007", "7"], ["007", "7"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["+", "-"], ["+", "-"]),
        (["high", "None", "NA"], ["high", "None", "NA"]),
        ([">50K", ">50K.", "<=50K"], [">50K", ">50K", "<=50K"]),
    ],
)
def test_labels_stay_as_written(cells, expected):
    labels = load("x,y\n" + "".join(f"1,{cell}\n" for cell in cells)).y.tolist()
    assert labels == expected and type(labels[0]) is type(expected[0])


def test_rows_without_a_label_are_left_out_with_a_warning():
    with pytest.warns(UserWarning, match="Left out lines 3, 4, where the label 'y' is missing"):
        dataset = load("x,y\n1,a\n2,?\n3,\n4,b\n")
    assert dataset.X["x"].tolist() == [1, 4] and "lines 3, 4" in dataset.notes[0]


def test_a_sparse_last_row_is_data_if_its_value_recurs():
    assert load("y,x\na,1\nb,2\nb,\n", target="y").y.tolist() == ["a", "b", "b"]


def test_a_title_with_a_comma_above_a_table_without_a_header():
    assert load(b"Pets of 2024, by weight\n" + csv(header=False)).X.shape == (6, 3)


def test_the_target_is_a_name_or_a_position():
    assert [load(CSV, target).y.name for target in ("legs", 1, "1", "-3")] == ["legs"] * 4
    assert load("1,0,y\n5.5,6,0\n7.5,8,1\n", "0").y.tolist() == [6, 8]
    assert list(load(CSV, drop="legs,risk").X) == ["weight"]


def test_ids_get_a_warning_and_measurements_do_not():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"name": [f"p{i}" for i in range(30)], "n": range(1, 31), "pay": rng.integers(1e6, size=30)}
    )
    notes = read_table(frame.to_csv(index=False).encode()).attrs["notes"]
    assert [note.split("'")[1] for note in notes] == ["name", "n"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["café", "thé"]),
        ("cp1252", ["naïve", "5 €"]),
        ("cp1252", ["Århus", "København"]),
        ("cp1251", ["красный цвет", "зелёная трава", "синее море и небо", "большой город"]),
        ("cp932", ["りんご", "にんじん", "果物と野菜"]),
        ("gb18030", ["红色", "绿色", "年龄", "收入"]),
    ],
)
def test_a_code_page_is_recognised_and_named(encoding, words):
    dataset = load(("x,y\n" + "".join(f"{word},1\n" for word in words)).encode(encoding))
    assert dataset.X["x"].tolist() == words
    assert f"Read as {encoding} text; --encoding overrides that." in dataset.notes


def test_an_accent_on_the_last_line_of_a_long_file():
    text = "x,y\n" + f"1,{'a' * 500}\n" * 500 + "2,café\n"
    assert load(text.encode("cp1252")).y.iloc[-1] == "café"


def test_ambiguous_dates_are_refused_until_their_order_is_given():
    text = "x,y\n09/03/2020,a\n01/02/2020,b\n"
    with pytest.raises(InputError, match="Line 2: '09/03/2020'.*--dates"):
        load(text)
    assert load(text, categorical="x").X["x"].tolist() == ["09/03/2020", "01/02/2020"]
    assert load(text, dates="dmy").X["x"][0] == pd.Timestamp("2020-03-09")
    assert load(text, dates="mdy").X["x"][0] == pd.Timestamp("2020-09-03")
    with pytest.raises(InputError, match="Line 4: '31/01/2020'.* is not a date"):
        load(text + "31/01/2020,a\n", dates="mdy")


def test_a_binary_file_without_a_header_gets_the_hint_that_the_label_may_be_first():
    text = "0,1,1\n1,0,1\n1,1,0\n0,0,0\n"
    assert "give --target 0" in load(text).notes[-1]
    assert not any("--target" in n for n in load(text, 0).notes + load("a,b,y\n" + text).notes)


def test_whole_numbers_that_merge_get_a_warning():
    def notes(step):
        return load("x,y\n" + "".join(f"{17 * 10**17 + step * i},a\n" for i in range(4))).notes

    assert "'x' differ only beyond 15 digits" in notes(10)[0] and not notes(1000)


def test_columns_are_listed_though_a_cell_or_the_target_is_doubtful():
    text = "x,y\n" + "".join(f"{i}.5,{i}.25\n" for i in range(30)) + "lost,1.5\n"
    assert column_names(text.encode()) == ["x", "y"]
    assert "use regression" in load(text, "y", missing="lost").notes[0]


def two_sheets():
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as book:
        CLEAN.to_excel(book, sheet_name="train", index=False)
        CLEAN[:2].to_excel(book, sheet_name="test", index=False)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "message", "fix", "first"),
    [
        ('x,y\n"1,234",a\n"5,678",b\n', "Line 2.*1234 or 1.234", {"decimal": ","}, 1.234),
        ("x;y\n1.234;a\n987;b\n", "Line 2.*--decimal", {"decimal": ","}, 1234),
        ("x;y\n85.000;a\n60.500;b\n", "Line 2.*--decimal", {"decimal": ","}, 85000),
        ("x\ty\n1.234\ta\n987\tb\n", "Line 2.*--decimal", {"decimal": ","}, 1234),
        ("x\ton\ty\n1.234\t31.01.2024\ta\n", "Line 2.*--decimal", {"decimal": ","}, 1234),
        ("2019,2020,kind\n" + "5,6,a\n7,8,b\n" * 6, "names or data", {"header": True}, 5),
        ("a,b,y\nkg,cm,-\n" + "5,6,a\n7,8,b\n" * 3, "both look like", {"header": 2}, 5),
        ("x,y\n1.5,a\n2.5,b\n3.5,a\nlost,b\n", "Line 5: 'lost'", {"missing": "lost"}, 1.5),
        ("x,y\n1,a\ninf,b\n", "Line 3.*infinite", {"missing": ["inf"]}, 1),
        (two_sheets(), "'train', 'test'.*--sheet", {"sheet": "test"}, 1.5),
        ("y,x\n" + "".join(f"a,{i}.5\n" for i in range(30)), "--target", {"target": 0}, 0.5),
    ],
    ids=range(11),
)
def test_an_ambiguous_file_names_the_cause_and_the_fix_works(content, message, fix, first):
    with pytest.raises(InputError, match=message):
        load(content)
    assert load(content, **fix).X.iloc[0, 0] == first


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "no rows"),
        ("a,b\n", {}, "one line of names, and no samples"),
        ("a\n1\n2\n", {}, "at least one other column"),
        ("a,b,y\n1,2,u\n3,v\n5,6,u\n", {}, "Line 3 has 2 cells"),
        ("a,b,y\n1,2,u\n3,4,5,v\n5,6,u\n", {}, "Line 3 has 4 cells"),
        ("a,b,y\n1,2,u\n3,4,v\n5", {}, "Line 4 has 1 cells"),
        ("1,u\n3,4,v\n5,6,u\n7,8,v\n", {}, "line 1 has 2"),
        ('a,y\n1,"u\n2,v\n3,u\n', {}, "Line 2.*quotation mark"),
        ("5.1,oops,1.4,2.5,0\n4.9,3.0,1.4,0.2,1\n", {}, "names or data"),
        ("a,a,y\n1,2,u\n", {"target": "a"}, "Two different columns are named 'a'"),
        ('[{"a": 1, "y": 2}]', {}, "JSON"),
        (bytes(range(128)) * 9, {}, "not a table"),
        (FORMS["xlsx"][:500], {}, "not a readable xlsx"),
        (FORMS["Parquet"][:500], {}, "Parquet file is damaged"),
        (FORMS["gzip"][:30], {}, "Cannot read"),
        (ARFF + "1,2\n", {}, "Line 15 has 2 values"),
        (CSV, {"target": "rsk"}, "Did you mean 'risk'"),
        (CSV, {"target": 4}, "from 0 to 3"),
        (CSV, {"target": "legs", "drop": "legs"}, "both the target and dropped"),
        (CSV, {"encoding": "ascii"}, "not valid ascii"),
        (CSV, {"encoding": "utf-9"}, "Unknown encoding"),
        (CSV, {"sep": "::"}, "one character"),
        (CSV, {"seperator": ";"}, "Unknown reader option"),
    ],
    ids=range(23),
)
def test_bad_input_gets_one_clear_error(content, options, message):
    with pytest.raises(InputError, match=message):
        load(content, **options)


@given(st.lists(st.sampled_from([*',;\t\n\n\n "?#a10.-é', "2.5", "\n1,a"]), max_size=30))
def test_any_text_is_read_or_refused_with_a_message(pieces):
    try:
        dataset = load("".join(pieces))
    except InputError as error:
        assert str(error).startswith("data: ")
    else:
        assert len(dataset.X) == len(dataset.y) > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", dataset_names("uci") + dataset_names("soct"))
def test_benchmark_files_are_read_as_pandas_reads_them(name):
    path = need_shared("data", f"{name}.csv")
    expected = pd.read_csv(path)
    pd.testing.assert_frame_equal(table_of(load_dataset(path)), expected, check_dtype=False)
    bare = load(path.read_bytes().partition(b"\n")[2])
    assert np.allclose(table_of(bare), expected)


@pytest.mark.parametrize(
    ("file", "target", "rows", "columns", "classes", "gaps"),
    [
        ("balance-scale.data", 0, 625, 4, 3, 0),
        ("credit-approval.arff", None, 690, 15, 2, 25),
        ("cylinder-bands.arff", None, 540, 39, 2, 999),
        ("data_banknote_authentication.txt", None, 1372, 4, 2, 0),
        ("house-votes-84.data", 0, 435, 16, 2, 392),
        ("indian-liver-patient.arff", None, 583, 10, 2, 0),
        ("ionosphere.data", None, 351, 34, 2, 0),
        ("iris.arff", None, 150, 4, 3, 0),
        ("parkinsons.data", "status", 195, 23, 2, 0),
        ("soybean-small.data", None, 47, 35, 4, 0),
        ("transfusion.data", None, 748, 4, 2, 0),
    ],
)
def test_published_files_have_their_counts(file, target, rows, columns, classes, gaps):
    dataset = load_dataset(need_shared("data", "raw", file), target)
    assert (*dataset.X.shape, dataset.y.nunique()) == (rows, columns, classes)
    assert dataset.X.isna().sum().sum() == gaps


@pytest.mark.slow
def test_binary_files_are_read_as_pandas_reads_them():
    paths = sorted(need_shared("data", "binary").glob("*.csv.gz"))
    assert len(paths) == 33
    for path in paths:
        expected, found = pd.read_csv(path), table_of(load_dataset(path))
        assert list(found) == list(expected), path.name
        assert np.array_equal(found.to_numpy(), expected.to_numpy()), path.name
