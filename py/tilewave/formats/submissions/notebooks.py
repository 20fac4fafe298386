"""Reads the code of a Jupyter notebook."""

import json

from tilewave.core.errors import InputError
from tilewave.formats.text import decode


def read_notebook(data: bytes) -> tuple[str, str]:
    """Return the code cells, with a blank line between them, and the kernel's language."""
    try:
        notebook = json.loads(decode(data))
        metadata = notebook.get("metadata", {})
        language = (
            metadata.get("language_info", {}).get("name")
            or metadata.get("kernelspec", {}).get("language")
            or "python"
        )
        # Before version 4, cells lay in worksheets and called their source "input".
        cells = [
            "".join(cell.get("source", cell.get("input", ""))).rstrip()
            for sheet in notebook.get("worksheets", [notebook])
            for cell in sheet["cells"]
            if cell["cell_type"] == "code"
        ]
        # JSON can spell half of a surrogate pair, which no output could hold.
        return "\n\n".join(filter(None, cells)).encode(errors="replace").decode(), language.lower()
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError("The notebook is cut short or damaged. Ask for it again.") from error
