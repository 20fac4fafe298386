"""Names of the rows and columns that tools and people put beside genes and cells.

A pattern must fit a whole name, and no gene's symbol or cell's name may fit it.
"""

import re
from collections.abc import Callable, Sequence

# Spaces, points and hyphens in a name are read as underscores.
_SEPARATORS = re.compile(r"[\s._:-]+")

_SUMMARIES = (
    # HTSeq, with and without its two underscores, and as R renames them.
    r"x?_?(no_feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique)",
    # STAR and featureCounts.
    r"n_(unmapped|multimapping|nofeature|ambiguous)|unassigned_[a-z_]+|unmapped",
    r"(grand_?|sub_?|row_?|col_?|column_?)?(totals?|sums?|means?)|average|median",
    r"summe|gesamt(ergebnis|summe)?|somme|totale|totaal|total_général|suma|合计|合計|总计",
)
_ROW_NUMBERS = r"index|unnamed_[0-9]+|(cell|row)_?(id|index|number)"
_GENE_ANNOTATIONS = (
    r"chr|chrom|chromosome(_?name)?|seqnames?|strand|locus|width|gc(_content|_percent)",
    r"(gene_?|tx_?|chrom_?)?(start|end|stop)(_?pos(ition)?)?",
    r"(gene|transcript|exon|exonic|effective|eff|feature)?_?length(_bp|_kb)?",
    r"(gene_?)?(description|biotype|symbols?)|(gene|feature)_?(types?|names?|ids?)",
    r"(entrez|ensembl|hgnc|mgi)_?(gene)?_?(id|symbol)?|transcript_?ids?(\(s\))?",
    r"n_?cells(_by_counts)?|mean_counts|pct_dropout_by_counts|highly_variable|basemean",
    r"dispersions(_norm)?",
)
_CELL_MEASURES = (
    r"n_?(counts?|features?|genes?|umis?|reads)(_[a-z0-9_]+)?|num_(genes|umis?|reads|features)",
    r"(log1p|log10|log)_(total|n)_[a-z0-9_]+|(umi|gene|read|tscp|mread)s?_?counts?",
    r"total_?(counts?|umis?|reads|features|genes|mrna)(_[a-z_]+)?|genes_detected|detected",
    r"umis?|counts|reads|depth|lib(rary)?_?size|size_?factors?",
    r"(percent|pct|frac|fraction)_[a-z][a-z0-9_]*|percent(mt|mito|ribo)|%_?[a-z]+",
    r"(mt|mito|ribo)_?(percent|pct|frac|fraction|ratio)|subsets_[a-z]+_(sum|detected|percent)",
    r"([a-z0-9_]+_)?score(_?[0-9]+|_max)?|([a-z]+_)?pseudotime|pann_[0-9_]+",
    r"(x_)?(umap|t_?sne|diffmap|harmony)_?[0-9xy]+|(x_)?pca?_[0-9]+|x_pca[0-9]+",
    r"[xy]_(centroid|coord|coordinate)|(center|spatial)_[xy]|array_(row|col)|image(row|col)",
    r"((cell|nucleus|nuclear)_?)?(area|volume|perimeter|diameter)|fov|(min|max|global|local)_[xyz]",
    r"(transcript|control_probe|[a-z]+_codeword|nucleus)_counts?|[xyz]_(location|position|um)",
)
_CELL_LABELS = (
    r"([a-z0-9_]+_)?(cluster(s|ing)?|cell_?types?|labels?|annotations?|ident|identity)(_?(id|name))?",
    r"(sub)?clusters?_(res_?[0-9_]+|0_[1-9][0-9]?|k[0-9]+|[a-z]+)|subclusters?",
    r"(leiden|louvain|k_?means|phenograph|graph_?(based|clust))(_?[a-z0-9_]+)?",
    r"([a-z]+_snn_)?res(olution)?_[0-9_]+|(predicted_)?(cell_?type_l[0-9]|doublets?)|predicted_id",
    r"(sample|batch|donor|patient|subject|group|condition|treatment|replicate|plate|lane|library)"
    r"(_?(id|name))?",
    r"(sub)?class|type|tissue|genotype|sex|gender|age|stage|phase|day|time(_?point)?|in_tissue",
)

_LONGEST = 60
# Most genes' names are ruled out at once, which saves trying every pattern on each.
_PLAINLY_A_GENE = re.compile(
    r"(?!(?i:umap|tsne))(?:[A-Z]*|[A-Z][a-z]{1,3})\d[A-Za-z\d]*(?:[-.][A-Z]*\d[A-Z\d]*)*"
    r"|[a-z]{3}-\d+"
)
# Among genes PC_1 is a principal component, but among cells it may be the first plasma cell.
_COULD_BE_CELL = re.compile(r"(pca?|res|score)[_.-]\d+", re.IGNORECASE)


def _fitting_any(*patterns: str) -> Callable[[str], bool]:
    pattern = re.compile("|".join(patterns))

    def fits(name: str) -> bool:
        if len(name) > _LONGEST or _PLAINLY_A_GENE.fullmatch(name):
            return False
        return bool(pattern.fullmatch(_SEPARATORS.sub("_", name.lower())))

    return fits


is_summary = _fitting_any(*_SUMMARIES)
is_gene_annotation = _fitting_any(*_GENE_ANNOTATIONS)
is_label_heading = _fitting_any(*_CELL_LABELS)
is_no_gene = _fitting_any(
    _ROW_NUMBERS, *_SUMMARIES, *_GENE_ANNOTATIONS, *_CELL_MEASURES, *_CELL_LABELS
)


def is_neither_gene_nor_cell(name: str) -> bool:
    return is_no_gene(name) and not _COULD_BE_CELL.fullmatch(name)


def find_non_genes(genes: Sequence[str]) -> set[str]:
    """Return the names in a list of genes that are something else."""
    found = set(filter(is_no_gene, genes))
    # Alone, y is a gene of the fly. Beside w, these are letters that stand for genes.
    for w, x, y, z in ("wxyz", "WXYZ"):
        if x in genes and y in genes and w not in genes:
            found |= {x, y, z}
    return found
