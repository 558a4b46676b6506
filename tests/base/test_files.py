"""Paths and encodings."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_ai.base.files import decode, path_text_of


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"])
def test_files_as_people_save_them(encoding):
    assert decode("name = 'café'\r\n".encode(encoding)) == "name = 'café'\r\n"


def test_a_binary_file_is_not_text():
    assert decode(b"\x7fELF\x02\x01\x01" + bytes(200)) is None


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
