import random

import pytest

from tilewave.formats.text import decode

WESTERN = ["Müller", "naïve", "µm", "O’Neil", "°C", "–", "ß", "€", "×", "B", "x=(a[i]);", "!#$%&"]
OTHER = ["CD4⁺", "γδ T", "中文", "😀", "\u200b"]


def texts(words):
    rng = random.Random(0)
    for _ in range(300):
        start = rng.choice(["", "", "\t", ",", '"', ">", "\x0c", "# coding: latin-1\n"])
        body = "\r\n".join(rng.choices(words, k=rng.choice([1, 2, 30])))
        yield start + "ACGT,1\n" * rng.choice([0, 0, 0, 3000]) + body


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_comes_back_as_it_was_saved(encoding):
    for text in texts(WESTERN if encoding == "cp1252" else WESTERN + OTHER):
        assert decode(text.encode(encoding)) == text


def test_big_endian_and_empty_files():
    assert decode("\ufeffné".encode("utf-16-be")) == "né"
    assert decode(b"") == decode(b"\xef\xbb\xbf") == decode(b"\xff\xfe") == ""


def test_any_bytes_keep_their_ascii():
    assert decode(b"\xef\xbb\xbfx = 1  # \xe9") == "x = 1  # é"
    assert decode("x = 1  # 、合計".encode("shift_jis")).startswith("x = 1  # ")
