"""Damaged notebooks and Word documents."""

import io
import json
import zipfile

import pytest

from support.expression_samples import damaged
from tilewave.core.errors import InputError
from tilewave.formats.submissions.notebooks import read_notebook
from tilewave.formats.submissions.word import read_docx


def notebook():
    cells = [{"cell_type": "code", "source": ["x = 1\n", "y = 2"]}]
    return json.dumps({"metadata": {"kernelspec": {"language": "R"}}, "cells": cells}).encode()


def document():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        body = '<body xmlns="w"><p><t>one</t></p><p><t>two</t></p></body>'
        archive.writestr(zipfile.ZipInfo("word/document.xml"), body)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("write", "read", "content"),
    [(notebook, read_notebook, ("x = 1\ny = 2", "r")), (document, read_docx, "one\ntwo")],
    ids=["notebook", "docx"],
)
def test_damage_gives_a_message_or_goes_unnoticed(write, read, content):
    whole = write()
    assert read(whole) == content
    n_refused = 0
    for seed in range(200):
        try:
            read(damaged(whole, seed))
        except InputError:
            n_refused += 1
    assert n_refused > 150
