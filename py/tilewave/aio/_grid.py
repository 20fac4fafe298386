"""The Grid's Python face."""

from tilewave.core.run import RunOptions
from tilewave.grid.drawing import GridDrawing
from tilewave.grid.texts import text_recording


async def draw_grid(
    first: str,
    second: str,
    *,
    scheme: str = "classic",
    channel: str = "score",
    step: int = -1,
    tile: int | None = None,
    match: int | None = None,
    mismatch: int | None = None,
    skip: int | None = None,
    terminus: int | None = None,
    gap_open: int | None = None,
    gap_extend: int | None = None,
    backend: str = "auto",
) -> GridDrawing:
    """Align two short texts, and draw the numbers that the kernels held at one step.

    The drawing prints as text, and a notebook shows it as HTML.

    Args:
        first: Up to 64 characters, down the rows.
        second: Up to 64 characters, along the columns.
        scheme: "classic", which is not Smith-Waterman, or "exact".
        channel: "score" or "direction"; for classic also "match", "terminus" or "peak".
        step: The step to draw, as the Grid tab counts them. A negative one counts from the end.
        tile: A tile's side, a power of two up to 64: from 4 for classic (default 8), and from 16
            for exact (the default).
        match: The score of equal characters. The default is 2.
        mismatch: The score of different characters. The default is -1.
        skip: Classic's cost of a move north or west. The default is 1.
        terminus: How far below its peak a classic chain ends. The default is 5.
        gap_open: Exact's cost of a gap's first letter. The default is 2.
        gap_extend: Exact's cost of each further letter. The default is 1.
        backend: "auto", "webgpu", "cpu" or, in a browser, "webgl2".

    Raises:
        InputError: For bad texts or options.
        BackendError: If the named backend is missing or fails.

    Example:
        >>> tilewave.draw_grid("cat", "at", scheme="exact").values.tolist()
        [[0.0, 0.0], [2.0, 0.0], [0.0, 4.0]]
    """
    scores = {
        "match": match,
        "mismatch": mismatch,
        "skip": skip,
        "terminus": terminus,
        "gap_open": gap_open,
        "gap_extend": gap_extend,
    }
    recording = await text_recording(first, second, scheme, tile, scores, RunOptions(backend))
    return GridDrawing(recording, step, channel)
