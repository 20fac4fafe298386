"""How the page spells numbers, choices and the account of a run."""

import math
import re
import sys
from collections.abc import Iterable, Mapping

from tilewave.core.run import RunInfo

MISSING = "–"
_PLAIN_P_FROM = 0.001
# File systems allow 255 bytes, and a browser may add to the name.
_MAX_FILE_NAME_BYTES = 200
_LABELS = {
    "auto": "Automatic",
    "webgpu": "WebGPU",
    "webgl2": "WebGL2",
    "cpu": "CPU",
    "benjamini-hochberg": "Benjamini-Hochberg",
}


def decimal(value: float, places: int = 2) -> str:
    return MISSING if math.isnan(value) else f"{value:z.{places}f}"


def percent(share: float) -> str:
    return MISSING if math.isnan(share) else f"{share:.1%}"


def p_value(neg_log10: float) -> str:
    """Spell a p-value from its -log10, which is finite where the value itself underflows."""
    if neg_log10 <= -math.log10(_PLAIN_P_FROM):
        return f"{10**-neg_log10:#.2g}"
    exponent = math.ceil(neg_log10)
    # Rounding may carry: 9.96 becomes 1.0e+01.
    digits, carry = f"{10 ** (exponent - neg_log10):.1e}".split("e")
    return f"{digits}e{int(carry) - exponent}"


def adjusted_p(value: float) -> str:
    return p_value(-math.log10(value)) if value >= sys.float_info.min else "< 1e-307"


def label_of(choice: str) -> str:
    return _LABELS.get(choice, choice.capitalize())


def choices(values: Iterable[str]) -> list[dict[str, str]]:
    """Return the options of a select, with the usual labels."""
    return labelled_choices({value: label_of(value) for value in values})


def labelled_choices(labels: Mapping[str, str]) -> list[dict[str, str]]:
    """Return the options of a select, from the label of each value."""
    return [{"value": value, "label": label} for value, label in labels.items()]


def ran_on(run: RunInfo, *details: str) -> str:
    """Say in one line what ran a job."""
    parts = [f"Ran on {label_of(run.backend)} ({run.adapter}) in {run.seconds:.2f} s", *details]
    if run.reason:
        parts.append(f"chosen automatically: {run.reason}")
    return " · ".join(parts)


def file_name(*origins: str, suffix: str) -> str:
    """Name a download for what it came from: the inputs, the choices made, and what it holds."""
    parts = [re.sub(r"[^\w+=.-]+", "_", origin).strip("_.").encode() for origin in origins]
    parts = list(filter(None, parts))
    # Only the longest parts are cut, so that none is lost.
    most = _MAX_FILE_NAME_BYTES
    while most > 1 and sum(min(len(part), most) + 1 for part in parts) > _MAX_FILE_NAME_BYTES:
        most -= 1
    return "_".join(part[:most].decode(errors="ignore") for part in parts) + suffix
