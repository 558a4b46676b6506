"""Definitions and chunks."""

import pytest

from lsp_ai.text import definitions


@pytest.mark.parametrize(
    ("text", "outline"),
    [
        (
            'class Dock:\n    """Talk."""\n    size: int\n    def moor(self,\n        boat):\n        work()\n',
            "class Dock:\n    size: int\n    def moor(self,\n        boat):\n",
        ),
        ("pub fn Dock(a: u8) -> u8 {\n    work()\n}\n", "pub fn Dock(a: u8) -> u8 {\n"),
        ("func (p *Pier) Dock(a int) {\n\twork()\n}\n", "func (p *Pier) Dock(a int) {\n"),
        ("export interface Dock {\n  size: number;\n}\n", "export interface Dock {\n  size: number;\n"),
        ("static int Dock(int a) {\n    work();\n}\nint b;\n", "static int Dock(int a) {\n"),
    ],
)
def test_definitions(text, outline):
    assert next(definitions.defined_names(text)) == ("Dock", 0)
    assert definitions.definition(text.split("\n"), 0) == outline


def test_splitters():
    functions = [f"def f{n}():\n    a = 1\n\n    return a\n" for n in range(3)]
    assert definitions.split("".join(functions), True, 60, 0) == functions
    chunks = definitions.split("x" * 25, False, 10, 2)
    assert list(map(len, chunks)) == [10, 10, 9]
