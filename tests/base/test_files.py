"""Paths and encodings."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_ai.base.encoding import decode, decode_source
from lsp_ai.base.files import path_text_of


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(encoding):
    assert decode("name = 'café'\r\n".encode(encoding)) == "name = 'café'\r\n"


def test_source_loses_only_the_lines_that_are_not_utf_8():
    assert decode_source("a = 'é'\r\n".encode() + b"# caf\xe9\r\n\x1b[31mb\n") == (
        "a = 'é'\n\n\x1b[31mb\n",
        ("not UTF-8", {"caf"}),
    )


def test_a_binary_file_is_not_text():
    assert decode_source(b"\x7fELF\x02\x01\x01" + bytes(200)).text == ""


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///c%3A/My%20Code/a.py", "C:/My Code/a.py"),
        ("file://C:\\code\\a.py", "C:/code/a.py"),
        ("file://server/share/a.py", "//server/share/a.py"),
        ("file://localhost/Users/me/caf%C3%A9.py", "/Users/me/café.py"),
        ("file:///my code/c#/a?.py", "/my code/c#/a?.py"),
        ("untitled:Untitled-1", None),
    ],
)
def test_uris(uri, path):
    assert path_text_of(uri) == path


@given(st.lists(st.sampled_from(["a", "*", "\n", "é", "😀", "中", " ", "+AA-", "~{"]), max_size=6).map("".join))
def test_utf_8_is_never_taken_for_something_else(text):
    assert decode(text.encode()) == text
