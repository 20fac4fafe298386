import asyncio

import pytest

from support.h5ad_snapshot import densify
from tilewave.core.errors import InputError
from tilewave.formats.expression.opening import files_at, open_expression
from tilewave.formats.expression.text.number_marks import NumberMarks


def read(folder, separator, values):
    rows = [["gene", "cell1", "cell2"], ["ACTB", *values], ["GAPDH", "0", "0"]]
    (path := folder / "m.txt").write_text("\n".join(map(separator.join, rows)), "utf-8")
    file = asyncio.run(open_expression(files_at([str(path)])))
    return asyncio.run(densify(file.expression(file.matrices[0]).matrix))[:, 0].tolist()


@pytest.mark.parametrize(
    ("separator", "written", "meant"),
    [
        ("\t", ["1,234,567", "1,234"], [1234567, 1234]),
        ("\t", ["1,234.50", "7"], [1234.5, 7]),
        ("\t", ["1.234.567", "1.234"], [1234567, 1234]),
        ("\t", ["1.234", "0,5"], [1234, 0.5]),
        ("\t", ["1.234", "0.5"], [1.234, 0.5]),
        ("\t", ["1.234", "2.345"], [1.234, 2.345]),
        (";", ["1.234,567", "7"], [1234.567, 7]),
        (";", ["1\xa0234", "1 234,5"], [1234, 1234.5]),
        (";", ["1'234", "7"], [1234, 7]),
        (",", ['"1,504"', "7"], [1504, 7]),
        (",", ['"1,504"', '"2,5"'], [1.504, 2.5]),
        (",", ["1.234", "987"], [1.234, 987]),
        (",", ["\uff11\uff0e\uff15", "7"], [1.5, 7]),
        (",", ["1", "234"], [1, 234]),
        (" ", ["1", "234"], [1, 234]),
    ],
)
def test_numbers_with_one_reading(tmp_path, separator, written, meant):
    assert read(tmp_path, separator, written) == pytest.approx(meant)


@pytest.mark.parametrize("separator", "\t;")
@pytest.mark.parametrize("number", ["1.234", "1,234"])
def test_numbers_with_two_readings_are_refused(tmp_path, separator, number):
    with pytest.raises(InputError, match=f"'{number}' could have .* a thousands separator"):
        read(tmp_path, separator, [number, "987"])


def test_a_later_batch_cannot_change_what_a_mark_means():
    marks = NumberMarks(",")
    assert marks.plain("1,504\t7") == "1504\t7"
    with pytest.raises(InputError, match="thousands separator"):
        marks.plain("2,5\t7")
