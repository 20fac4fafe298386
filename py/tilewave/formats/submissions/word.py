"""Reads the prose of a Word document, which is a zip of XML."""

from xml.etree import ElementTree

from tilewave.core.errors import InputError
from tilewave.formats.archives import list_members, slices_of

_MAX_XML_BYTES = 32 << 20
_SEPARATORS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t"}


def read_docx(data: bytes) -> str:
    """Return the body's text, a line for each paragraph. Tracked deletions are left out."""
    damaged = InputError("The document is damaged, locked or too long. Save it again as .txt.")
    try:
        members = {member.path: member for member in list_members(slices_of(data), len(data))}
        body = members["word/document.xml"]
        if body.size > _MAX_XML_BYTES:
            raise damaged
        root = ElementTree.fromstring(body.read())
    except (ValueError, LookupError, ElementTree.ParseError) as error:
        raise damaged from error
    pieces = []
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        pieces.append(element.text or "" if tag == "t" else _SEPARATORS.get(tag, ""))
    return "".join(pieces).strip()
