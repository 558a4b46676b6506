"""The predictor alone."""

import pytest

from tests.support.workspace import ASKED, KNOWN, PREDICTOR, REST, indexed, write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
def test_it_predicts_from_a_file_on_disk(start, tmp_path, encoding):
    write(tmp_path, {"sub folder/é.py": f"# é\r\nif a:\r\n    {KNOWN}".encode(encoding)})
    assert indexed(start(PREDICTOR)) == REST


def test_many_open_files_stay_searchable(start):
    client = start(PREDICTOR)
    for number in range(30):
        client.open(f"{number}.py", f"dock{number} = moor(boat{number}, rope)\n" * 2)
    assert indexed(client, "dock3 = moor(‸") == ["boat3, rope)"]


def test_near_code_wins(start, tmp_path):
    write(tmp_path, {"a.py": KNOWN})
    assert indexed(start(PREDICTOR), KNOWN.replace("vessel", "ferry") + ASKED) == ["locate(ferry, tide)"]


@pytest.mark.parametrize("line", ["f(", "a = ", "x = foo."])
def test_a_line_that_stands_alone_is_not_offered_to_itself(start, line):
    assert indexed(start(PREDICTOR), f"{line}‸") == []
