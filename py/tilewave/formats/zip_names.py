"""Reads the names in a zip that does not say how they are encoded."""

import re
from collections.abc import Collection
from contextlib import suppress

# The code pages of Windows' own zips, each with a stricter encoding and the first bytes that
# everyday characters have in it. The first of equally good ones wins.
_EAST_ASIAN = {
    "cp932": ("euc_jp", range(0xA1, 0xD0)),
    "cp949": ("euc_kr", range(0xB0, 0xC9)),
    "gbk": ("gb2312", range(0xB0, 0xD8)),
    "cp950": ("big5", range(0xA4, 0xC7)),
}
_LATIN = r"(?<=[A-Za-z]{2})[À-ÿ]|[À-ÿ](?=[A-Za-z]{2})|(?<=[A-Za-z])[À-ÿ](?=[A-Za-z])"
_ALPHABETS = {"cp850": _LATIN, "cp866": r"(?<![A-Za-z])[А-яЁё](?![A-Za-z])"}


def decode_names(names: Collection[bytes]) -> dict[bytes, str]:
    """Return paths with forward slashes. Names that differ never become one."""
    paths = {}
    for name in names:
        # macOS writes UTF-8 without saying so.
        with suppress(UnicodeError):
            paths[name] = name.decode().replace("\\", "/")
    if legacy := {*names} - paths.keys():
        page = max(("cp850", *_EAST_ASIAN, "cp866"), key=lambda page: _fit(legacy, page))
        # In a wrong guess, a backslash may be half of a character.
        separator = "/" if any(b"/" in name for name in legacy) else "\\"
        paths |= {name: name.decode(page).replace(separator, "/") for name in legacy}
    return paths


def _fit(names: Collection[bytes], page: str) -> float:
    """Return the share of the characters beyond ASCII that are likely ones."""
    try:
        texts = {name.decode(page) for name in names}
    except UnicodeError:
        return -1
    if len(texts) < len(names):
        return -1
    text = "\n".join(texts)
    if page in _ALPHABETS:
        n_likely = len(re.findall(_ALPHABETS[page], text))
    else:
        strict, usual = _EAST_ASIAN[page]
        apart = re.findall(r"[^\0-\x7f](?![a-z])", text)
        n_likely = sum(each.encode(strict, "replace")[0] in usual for each in apart)
    return n_likely / len(re.findall(r"[^\0-\x7f]", text))
