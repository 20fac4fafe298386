"""Finds the genes of a list that the analyst pasted."""

import re
from collections.abc import Iterable, Iterator

from tilewave.app.pasted_names import split_names
from tilewave.core.errors import InputError

MOST_GENES = 300
_MOST_CHARACTERS = 100_000
# Some genes have these in their names, so they separate only in a word that is no gene's name.
_SIGNS = re.compile(r"[|/\\:&+=(){}<>`•·、，；\ufeff\u200b]")
_DASHES = str.maketrans(dict.fromkeys("\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{EN DASH}", "-"))


def find_genes(pasted: str, gene_names: Iterable[str]) -> tuple[list[int], list[str]]:
    """Return the genes in the list's order, and the words that name none."""
    if len(pasted) > _MOST_CHARACTERS:
        raise _too_many()
    known: dict[str, dict[str, int]] = {}
    for gene, name in enumerate(gene_names):
        known.setdefault(name.casefold(), {})[name] = gene
    genes: dict[int, None] = {}
    unknown: dict[str, None] = {}
    for word in _words(pasted, known):
        if found := _named(word, known):
            genes |= dict.fromkeys(found)
        else:
            unknown[word] = None
        if max(len(genes), len(unknown)) > MOST_GENES:
            raise _too_many()
    return list(genes), list(unknown)


def _words(pasted: str, known: dict[str, dict[str, int]]) -> Iterator[str]:
    for word in split_names(pasted, known):
        if word.casefold() in known:
            yield word
        else:
            parts = _SIGNS.split(word.translate(_DASHES).replace(",", "|"))
            yield from filter(None, (part.strip(".-") for part in parts))


def _named(word: str, known: dict[str, dict[str, int]]) -> list[int]:
    key = word.casefold()
    if key in known:
        # In the fly, letter case alone tells some genes apart.
        return [known[key][word]] if word in known[key] else list(known[key].values())
    if key.endswith("*") and len(key) > 1:
        return [g for name, own in known.items() if name.startswith(key[:-1]) for g in own.values()]
    return []


def _too_many() -> InputError:
    return InputError(f"A figure holds at most {MOST_GENES} genes. Shorten the list.")
