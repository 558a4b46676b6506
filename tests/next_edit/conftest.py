import pytest

from tests.support.editing import Editing
from tests.support.workspace import PREDICTOR


@pytest.fixture
def editing(simulate):
    return Editing(simulate(PREDICTOR))
