import pytest


@pytest.fixture
def launch(tmp_path, home):
    editors = []

    def launch(kind, install=True):
        editors.append(kind(tmp_path, home))
        if install:
            editors[-1].install()
        return editors[-1]

    yield launch
    for editor in editors:
        editor.close()
