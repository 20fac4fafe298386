"""The Align job's Python face."""

import os
from collections.abc import Callable
from typing import Any

from tilewave.alignment.input.arguments import as_records
from tilewave.alignment.job import align_records
from tilewave.alignment.options import AlignOptions
from tilewave.alignment.result import AlignResult, find_every_piece
from tilewave.alignment.scoring.matrices import name_or_file
from tilewave.core.run import Progress, RunOptions
from tilewave.host.threads import HAS_THREADS
from tilewave.runtime.blocking import warn_caller


async def align(
    query: Any,
    target: Any,
    *,
    matrix: str | os.PathLike[str] | None = None,
    match: float | None = None,
    mismatch: float | None = None,
    gap_open: float | None = None,
    gap_extend: float | None = None,
    alphabet: str | None = None,
    mode: str = "local",
    strand: str = "both",
    alignments: int | str = 1,
    top: int | None = None,
    evalue: float | None = None,
    topology: str = "auto",
    genetic_code: int | None = None,
    tile: int | None = None,
    scheme: str = "exact",
    skip: float | None = None,
    terminus: float | None = None,
    backend: str = "auto",
    max_memory_mb: float | None = None,
    progress: Callable[[Progress], None] | None = None,
    client: Any = None,
) -> AlignResult:
    """Find the optimal alignment of each query with each target.

    A gap of k letters costs `gap_open + (k - 1) * gap_extend`. Scores may be halves. A pair with
    nothing in common has no hit.

    Args:
        query: A string of letters (or of FASTA), a Biopython record, a list of either, a mapping
            of names to either, or the `pathlib.Path` of a file, or a list of those: FASTA, FASTQ,
            GenBank, EMBL, SnapGene or .ab1.
        target: The same.
        matrix: "EDNAFULL", a BLOSUM or PAM, or a file in NCBI's format. Protein's default is
            BLOSUM62.
        match: The score of equal letters, instead of a matrix. The default is 2.
        mismatch: The score of different letters. The default is -3, or -1 if classic.
        gap_open: The cost of a gap's first letter. The default is 7, or 12 for protein.
        gap_extend: The cost of each further letter. The default is 2, or 1 for protein.
        alphabet: "dna", "protein", "text", or "translated" for a protein against DNA or the
            reverse, which is searched in six frames. All but text are recognised by default.
        mode: "local", "global" (end to end) or "semiglobal" (overhangs are free).
        strand: "both", "plus" or "minus": the strands of a DNA query, or of translated DNA, to try.
        alignments: How many local alignments that share no cell to find in each pair, or
            "all" for every one that chance could not explain.
        top: How many targets to keep for each query. The default is all of them.
        evalue: Keep only the hits with at most this E-value. By default all are kept, and those
            that chance could explain are marked `by_chance`.
        topology: "circular", "linear", or "auto" for what each record says of itself. An
            alignment that crosses a circle's origin is a hit for each side of it.
        genetic_code: NCBI's number of the code by which DNA is translated. The default is the
            file's, or the standard one. A change's effect goes by its gene's own code first.
        tile: A tile's side in cells. It never changes the result.
        scheme: "exact", or "classic": a cellular automaton that is not Smith-Waterman, since it
            also scores a match on a gap move. Its chains are the hits. It is local, takes no
            matrix or gap costs, and is limited to 2,048 x 2,048 cells a pair.
        skip: Classic only: the cost of each gap letter. The default is 1.
        terminus: Classic only: how far below its peak a chain ends. The default is 5.
        backend: "auto", "webgpu" or "cpu".
        max_memory_mb: The budget for working memory. The default follows from the device.
        progress: Called with a `stage` and a `fraction` after each small step.
        client: A dask.distributed `Client`, or a scheduler's address, whose workers do the work.

    Raises:
        InputError: For bad sequences or options.
        BackendError: If the named backend is missing or fails.

    Example:
        >>> [hit] = tilewave.align("CCGATTACAGGCTCC", "TTGATTAGAGGCTTT")
        >>> hit.score, hit.cigar
        (17, '5=1X5=')
    """
    options = AlignOptions(
        matrix=name_or_file(matrix),
        match=match,
        mismatch=mismatch,
        gap_open=gap_open,
        gap_extend=gap_extend,
        alphabet=alphabet,
        mode=mode,
        strand=strand,
        alignments=alignments,
        top=top,
        evalue=evalue,
        topology=topology,
        genetic_code=genetic_code,
        tile=tile,
        scheme=scheme,
        skip=skip,
        terminus=terminus,
    )
    run = RunOptions(backend, max_memory_mb, progress, client)
    queries = as_records(query, "query", alphabet)
    targets = as_records(target, "target", alphabet)
    result = await align_records(queries, targets, options, run)
    if not HAS_THREADS:
        # In the page, `result.changes()` could not wait for this.
        await find_every_piece(result)
    warn_caller(result.warnings)
    return result
