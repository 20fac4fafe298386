import csv
import io

import numpy as np
import pytest

from tilewave.formats.tables.csv_writer import csv_chunks


def rows_of(*tables):
    return list(csv.reader(io.StringIO("".join(csv_chunks(tables)), newline="")))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_read_back_exactly(dtype):
    values = np.frombuffer(np.random.default_rng(0).bytes(160_000), dtype)
    values = np.append(values[~np.isnan(values)], np.array([np.inf, -np.inf, -0.0], dtype))
    read = np.array([float(field) for (field,) in rows_of({"x": values})[1:]], dtype)
    assert read.tobytes() == values.tobytes()


def test_tables_follow_one_header_and_nan_is_empty():
    table = {"n": np.array([-3, 2**62]), "x": np.float32([0.1, np.nan])}
    empty = {name: values[:0] for name, values in table.items()}
    body = f"-3,0.1\n{2**62},\n"
    assert "".join(csv_chunks([table, empty, table])) == "n,x\n" + body * 2


@pytest.mark.parametrize(
    "text", ["a,b", 'say "hi"', "two\r\nlines", "x;=1", "β", "NA", "CD4+", "-1", "+2.5e3", "-/-"]
)
def test_plain_text_is_kept(text):
    assert rows_of({text: np.array([text])}) == [[text], [text]]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(1,2)", "\tx", "\rx", " =1"])
def test_formulas_are_defused(text):
    assert rows_of({text: np.array([text], object)}) == [[f"'{text}"]] * 2


def test_a_table_is_asked_for_only_when_its_turn_comes():
    tables = iter([{"x": np.arange(2)}, {"x": np.arange(3)}])
    chunks = csv_chunks(tables)
    assert [next(chunks), next(chunks)] == ["x\n", "0\n1\n"]
    assert len(list(tables)) == 1
