"""The Grid tab's actions, and the recordings that it keeps between them."""

from dataclasses import asdict
from itertools import count
from typing import Any

from tilewave.app.wording import labelled_choices, ran_on
from tilewave.app.worker import Call, action
from tilewave.core.run import RunOptions
from tilewave.grid.gene import MAX_VALUES, gene_recording
from tilewave.grid.recording import STATES, Recording, spell
from tilewave.grid.samples import GENES, TEXTS
from tilewave.grid.texts import DEFAULT_SCORES, DEFAULT_TILES, MAX_LETTERS, TILES, text_recording

_recordings: dict[int, Recording] = {}
_recording_numbers = count(1)


@action
async def subjects(call: Call) -> dict[str, Any]:
    """Say what can be traced, and what each subject's form holds."""
    labels = {"classic": "Classic (not Smith-Waterman)", "exact": "Exact Smith-Waterman tiles"}
    schemes = {
        scheme: {
            "label": label,
            "inputs": ["First text (rows)", "Second text (columns)"],
            "limit": f"Up to {MAX_LETTERS} characters each.",
            "samples": [sample._asdict() for sample in TEXTS],
            "tiles": TILES[scheme],
            "tile": DEFAULT_TILES[scheme],
            "scores": DEFAULT_SCORES[scheme],
        }
        for scheme, label in labels.items()
    }
    gene = {
        "label": "One gene's way to a p-value",
        "inputs": ["Values in group A", "Values in group B"],
        "limit": f"Up to {MAX_VALUES} numbers each, between spaces.",
        "samples": [sample._asdict() for sample in GENES],
        "tiles": [],
        "scores": {},
    }
    return {**schemes, "gene": gene}


@action
async def trace(
    call: Call,
    *,
    subject: str,
    first: str,
    second: str,
    tile: int | None,
    scores: dict[str, Any],
    backend: str,
    shown: int | None,
) -> dict[str, Any]:
    """Trace a run. The recording `shown` is kept too: the page shows it until this one arrives."""
    run = RunOptions(backend, None, call.progress)
    if subject == "gene":
        recording = await gene_recording(first, second, run)
    else:
        recording = await text_recording(first, second, subject, tile, scores, run)
    for stale in _recordings.keys() - {shown}:
        del _recordings[stale]
    _recordings[number := next(_recording_numbers)] = recording
    return {
        "id": number,
        "title": recording.title,
        "about": recording.about,
        "rows": recording.rows,
        "columns": recording.columns,
        "tile": recording.tile,
        "channels": labelled_choices(recording.channels),
        "legend": recording.legend,
        "steps": len(recording.frames),
        "source": f"{recording.source}. {ran_on(recording.run)}",
    }


@action
async def frame(
    call: Call, *, recording: int, step: int, channel: str, cell: list[int] | None
) -> dict[str, Any]:
    """Return every cell at one step, row by row, and the table of the chosen `cell`."""
    shown = _recordings[recording]
    layers = {name: each.ravel().tolist() for name, each in shown.layers_at(step, channel).items()}
    return {
        "stage": shown.frames[step].stage,
        "caption": shown.frames[step].caption,
        "facts": shown.frames[step].facts,
        "texts": [spell(value) for value in layers["value"]],
        "states": [STATES[state] for state in layers["state"]],
        "marks": [shown.marks[mark] for mark in layers["mark"]],
        "lit": [("", "chain", "best")[lit] for lit in layers["lit"]],
        "explanation": asdict(shown.explain(step, *cell)) if cell else None,
    }
