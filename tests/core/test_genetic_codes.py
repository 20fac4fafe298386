from itertools import product

import pytest
from Bio.Data import CodonTable
from Bio.Data.IUPACData import ambiguous_dna_values

import tilewave
from tilewave.core.genetic_codes import GENETIC_CODES, genetic_code


def test_every_codon_of_every_code_is_biopythons():
    assert GENETIC_CODES.keys() == CodonTable.unambiguous_dna_by_id.keys()
    codons = list(product("ACGTRYN", repeat=3))
    for number, table in CodonTable.unambiguous_dna_by_id.items():
        code, expected = genetic_code(number), ""
        for codon in codons:
            readings = map("".join, product(*map(ambiguous_dna_values.get, codon)))
            residues = {table.forward_table.get(reading, "*") for reading in readings}
            expected += residues.pop() if len(residues) == 1 else "X"
        assert code.translate("".join(map("".join, codons)) + "AC") == expected
        assert code.starts.split() == table.start_codons
        assert set(code.last_stops.split()) == set(table.stop_codons) & set(table.forward_table)


def test_rna_masks_and_stray_letters():
    assert genetic_code(None).translate("AUGGCXA?GéAA") == "MAXX"
    assert genetic_code(None).translate("AT") == ""


@pytest.mark.parametrize("number", [0, 7, "11", 1.0, True])
def test_an_unknown_code_is_refused(number):
    with pytest.raises(tilewave.InputError, match="Unknown genetic code"):
        tilewave.align("ACGT", "ACGT", genetic_code=number)
