"""NCBI's genetic codes, and translation."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.sequences import BASE_SETS

STOP, UNKNOWN_RESIDUE = "*", "X"

_CODONS = ["".join(codon) for codon in product("TCAG", repeat=3)]
_STANDARD = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"


@dataclass(frozen=True)
class GeneticCode:
    """`differences` are from the standard code. `last_stops` are stops only at a gene's end."""

    number: int
    name: str
    differences: str
    starts: str
    last_stops: str = ""

    def translate(self, letters: str) -> str:
        """Translate the whole codons of upper-case nucleotides.

        A codon with ambiguity codes is the residue that all its readings share, or else X.
        """
        whole = letters[: len(letters) // 3 * 3].encode("ascii", "replace")
        first, second, third = np.frombuffer(whole.translate(BASE_SETS), np.uint8).reshape(-1, 3).T
        return self._residues[first, second, third].tobytes().decode()

    def is_start(self, codon: str) -> bool:
        return codon.replace("U", "T") in self.starts.split()

    @cached_property
    def _residues(self) -> NDArray[np.uint8]:
        """The residue for each three sets of bases."""
        meanings = dict(zip(_CODONS, _STANDARD, strict=True))
        meanings |= {each[:3]: each[4] for each in self.differences.split()}
        lowest, highest = np.full((16, 16, 16), 255, np.uint8), np.zeros((16, 16, 16), np.uint8)
        for codon, residue in meanings.items():
            sets = np.ix_(*(np.arange(16) & bit > 0 for bit in codon.encode().translate(BASE_SETS)))
            lowest[sets] = np.minimum(lowest[sets], ord(residue))
            highest[sets] = np.maximum(highest[sets], ord(residue))
        return np.where(lowest == highest, lowest, np.uint8(ord(UNKNOWN_RESIDUE)))


GENETIC_CODES = {
    code.number: code
    for code in (
        GeneticCode(1, "Standard", "", "TTG CTG ATG"),
        GeneticCode(
            2, "Vertebrate mitochondrial", "TGA=W ATA=M AGA=* AGG=*", "ATT ATC ATA ATG GTG"
        ),
        GeneticCode(3, "Yeast mitochondrial", "TGA=W CTT=T CTC=T CTA=T CTG=T ATA=M", "ATA ATG GTG"),
        GeneticCode(
            4, "Mold mitochondrial, Mycoplasma", "TGA=W", "TTA TTG CTG ATT ATC ATA ATG GTG"
        ),
        GeneticCode(
            5, "Invertebrate mitochondrial", "TGA=W ATA=M AGA=S AGG=S", "TTG ATT ATC ATA ATG GTG"
        ),
        GeneticCode(6, "Ciliate nuclear", "TAA=Q TAG=Q", "ATG"),
        GeneticCode(9, "Echinoderm mitochondrial", "TGA=W AAA=N AGA=S AGG=S", "ATG GTG"),
        GeneticCode(10, "Euplotid nuclear", "TGA=C", "ATG"),
        GeneticCode(11, "Bacterial, archaeal, plastid", "", "TTG CTG ATT ATC ATA ATG GTG"),
        GeneticCode(12, "Alternative yeast nuclear", "CTG=S", "CTG ATG"),
        GeneticCode(13, "Ascidian mitochondrial", "TGA=W ATA=M AGA=G AGG=G", "TTG ATA ATG GTG"),
        GeneticCode(
            14, "Alternative flatworm mitochondrial", "TAA=Y TGA=W AAA=N AGA=S AGG=S", "ATG"
        ),
        GeneticCode(15, "Blepharisma macronuclear", "TAG=Q", "ATG"),
        GeneticCode(16, "Chlorophycean mitochondrial", "TAG=L", "ATG"),
        GeneticCode(21, "Trematode mitochondrial", "TGA=W ATA=M AAA=N AGA=S AGG=S", "ATG GTG"),
        GeneticCode(22, "Scenedesmus obliquus mitochondrial", "TCA=* TAG=L", "ATG"),
        GeneticCode(23, "Thraustochytrium mitochondrial", "TTA=*", "ATT ATG GTG"),
        GeneticCode(24, "Pterobranchia mitochondrial", "TGA=W AGA=S AGG=K", "TTG CTG ATG GTG"),
        GeneticCode(25, "SR1, Gracilibacteria", "TGA=G", "TTG ATG GTG"),
        GeneticCode(26, "Pachysolen tannophilus nuclear", "CTG=A", "CTG ATG"),
        GeneticCode(27, "Karyorelict nuclear", "TAA=Q TAG=Q TGA=W", "ATG", "TGA"),
        GeneticCode(28, "Condylostoma nuclear", "TAA=Q TAG=Q TGA=W", "ATG", "TAA TAG TGA"),
        GeneticCode(29, "Mesodinium nuclear", "TAA=Y TAG=Y", "ATG"),
        GeneticCode(30, "Peritrich nuclear", "TAA=E TAG=E", "ATG"),
        GeneticCode(31, "Blastocrithidia nuclear", "TAA=E TAG=E TGA=W", "ATG", "TAA TAG"),
        GeneticCode(32, "Balanophoraceae plastid", "TAG=W", "TTG CTG ATT ATC ATA ATG GTG"),
        GeneticCode(
            33, "Cephalodiscidae mitochondrial", "TAA=Y TGA=W AGA=S AGG=K", "TTG CTG ATG GTG"
        ),
    )
}


def genetic_code(number: int | None) -> GeneticCode:
    """Return the code that NCBI gives this number, or for None the standard one."""
    if number is None:
        return GENETIC_CODES[1]
    if isinstance(number, bool) or not isinstance(number, Integral) or number not in GENETIC_CODES:
        raise InputError(
            f"Unknown genetic code {number!r}. Choose one of NCBI's numbers: "
            f"{', '.join(map(str, GENETIC_CODES))}."
        )
    return GENETIC_CODES[number]
