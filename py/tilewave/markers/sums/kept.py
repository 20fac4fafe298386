"""Keeps a matrix loaded between runs, so that other groups of its cells need no read or upload.

What is kept is the blocks as they were uploaded: six bytes a value, and nothing that depends on the
groups. A later run takes the same steps on them as a first one, and so gets the same integers.
"""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import ExitStack, asynccontextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import BackendError
from tilewave.core.matrix import Matrix
from tilewave.gpu.device import Device
from tilewave.gpu.webgl2.context import GlContext
from tilewave.markers.input.treatment import Treatment
from tilewave.markers.sums.contrast import EXCLUDED, Contrast, number_cells
from tilewave.markers.sums.engine import Counts
from tilewave.markers.sums.engine_choice import open_engine
from tilewave.runtime.backends import open_backend
from tilewave.runtime.keeping import keepers
from tilewave.runtime.session import Session


class KeptMatrix:
    """At most one matrix, as one treatment leaves it.

    `blocks` are a GPU engine's, or on NumPy plain ones, and last until `release`. `is_whole` says
    that all are there and have passed an engine's checks.
    """

    def __init__(self) -> None:
        self.device: Device | GlContext | None = None
        self.blocks: dict[range, Any] = {}
        self.owner = ExitStack()
        self.is_whole = self.had_duplicates = False
        self._counts: dict[Hashable, Counts] = {}
        self._contents: Hashable = None
        self._budget = 0
        self._turn = asyncio.Lock()
        self._is_unwanted = False

    @asynccontextmanager
    async def of(self, matrix: Matrix, treatment: Treatment) -> AsyncIterator[None]:
        """Lend this to a run on `matrix`. Any other matrix goes first."""
        async with self._in_use():
            if self._contents != contents_of(matrix, treatment):
                self.clear()
                self._contents = contents_of(matrix, treatment)
            yield

    def move_to(self, session: Session) -> None:
        """Start afresh on another device, or under a budget that cuts other blocks."""
        if session.device is not self.device or session.budget != self._budget:
            self.clear()
        self.device, self._budget = session.device, session.budget
        keepers.add(self)

    def complete(self, contrast: Contrast, counts: Counts, had_duplicates: bool) -> None:
        """Note that all blocks are here, and what was counted in them."""
        if not self.is_whole and isinstance(self.device, Device):
            self.owner.enter_context(self.device.expecting_more())
        self.is_whole, self.had_duplicates = True, had_duplicates
        # NumPy's engine prepares its blocks as it counts them, so it would gain nothing.
        if self.device is not None:
            self._counts = {_sides_of_cells(contrast): counts}

    def counts_for(self, contrast: Contrast) -> Counts | None:
        """Return the last run's non-zeros, if it had the same cells on each side."""
        return self._counts.get(_sides_of_cells(contrast)) if self._counts else None

    async def gene_values(
        self, matrix: Matrix, treatment: Treatment, gene: int
    ) -> NDArray[np.float32] | None:
        """Return a gene's value in every cell, or None if that matrix is not here."""
        async with self._in_use():
            if not self.is_whole or self._contents != contents_of(matrix, treatment):
                return None
            try:
                return await self._gather(matrix.n_cells, gene)
            # The file still has what a lost GPU took with it.
            except BackendError:
                self.clear()
                return None

    async def _gather(self, n_cells: int, gene: int) -> NDArray[np.float32] | None:
        name = {Device: "webgpu", GlContext: "webgl2", type(None): "cpu"}[type(self.device)]
        async with open_backend(name) as backend:
            if backend.device is not self.device:
                return None
            session = Session(self.device, self._budget)
            with open_engine(session, number_cells(n_cells), "auto") as engine:
                cells, found = await engine.nonzeros_of(gene, list(self.blocks.values()))
        values = np.zeros(n_cells, np.float32)
        values[cells] = found
        return values

    def release(self) -> None:
        self._is_unwanted = self._turn.locked()
        if not self._is_unwanted:
            self.clear()
            self.device = self._contents = None
            keepers.discard(self)

    def clear(self) -> None:
        """Free the blocks. Only the run that has borrowed this may call it."""
        self.blocks.clear()
        self._counts.clear()
        self.is_whole = self.had_duplicates = False
        self.owner.close()

    @asynccontextmanager
    async def _in_use(self) -> AsyncIterator[None]:
        try:
            async with self._turn:
                yield
        finally:
            if self._is_unwanted:
                self.release()


def contents_of(matrix: Matrix, treatment: Treatment) -> Hashable:
    """Return what decides the values that are tested."""
    return matrix, treatment.normalizes, treatment.undone


def _sides_of_cells(contrast: Contrast) -> Hashable:
    """Return what decides a gene's segments: which cells take part, and which are a reference."""
    groups = contrast.cell_groups
    return (groups == EXCLUDED).tobytes(), contrast.sides == 2 and (groups == 0).tobytes()
