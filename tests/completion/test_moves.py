"""What a model that keeps its prompts has to read again when the cursor moves."""

import re

import pytest

from tests.completion.test_timing import LINE, LONG, key
from tests.support.fake import FakeModel
from tests.support.scripted import FIM


class Mover:
    """Types in the middle of a long file, with a slow model that does not read its full prompt unasked."""

    def __init__(self, simulate):
        self.model = FakeModel(tokens_per_s=250, takes_hints=True)
        self.client = simulate(self.model.settings(context=[], predictor=True, confidence=0))
        self.uri = self.client.open("a.py", LONG)

    def type_before(self, text, typed="é"):
        """Returns how many characters the model had to read."""
        read_before = self.model.read_chars
        at = self.client.texts[self.uri].index(text)
        self.client.edit(self.uri, at, typed)
        self.client.suggest(self.uri, at + len(typed), explicit=False)
        self.client.wait(0.2)
        return self.model.read_chars - read_before

    @property
    def suffix(self):
        return self.model.streams[-1].prompt.partition(FIM["middle"])[2].partition(FIM["end"])[0]


@pytest.mark.parametrize("first", ["\nstep_201", "= value + 200", "\nstep_202"], ids=["left", "right", "up"])
def test_the_model_sees_all_that_follows_the_cursor_after_a_move(simulate, first):
    mover = Mover(simulate)
    mover.type_before(first)
    mover.type_before(" + 200")
    assert mover.suffix.replace("é", "").startswith(" + 200\nstep_201 = value + 201")


def test_a_line_that_has_changed_above_is_read_again(simulate):
    mover = Mover(simulate)
    mover.type_before("\nstep_201")
    mover.client.edit(mover.uri, LONG.index("step_194"), "new_")
    mover.type_before(" + 200")
    assert "new_step_194" in mover.model.streams[-1].prompt


@pytest.mark.parametrize("elsewhere", ["step_301", "step_170"], ids=["below", "above"])
def test_back_near_a_place_its_prefix_still_serves_after_a_line_was_added(simulate, elsewhere):
    mover = Mover(simulate)
    at_a_new_place = mover.type_before("\nstep_201")
    mover.type_before(elsewhere, "import tides\né")
    assert mover.type_before("\nstep_202") < 0.7 * at_a_new_place


def test_a_few_like_characters_do_not_make_two_places_one(simulate):
    mover = Mover(simulate)
    mover.client.edit(mover.uri, LONG.index("step_196"), "# we import tides\n")
    mover.client.edit(mover.uri, 0, "import tides\n")
    mover.type_before("step_0")
    mover.type_before("\nstep_201")
    assert "step_192" in mover.model.streams[-1].prompt


def test_keys_that_have_earned_one_full_prompt_do_not_earn_the_next(simulate):
    def full_prompts():
        return {call.prompt.partition(FIM["end"])[0] for call in mover.model.prefilled}

    mover = Mover(simulate)
    for number in range(110):
        mover.type_before("\nstep_201", chr(0x100 + number))
    mover.client.wait(30)
    (first,) = full_prompts()
    mover.type_before("\nstep_203")
    mover.client.wait(30)
    assert full_prompts() == {first}


@pytest.mark.parametrize("lines_down", [-50, 6], ids=["above its top", "just below its top"])
def test_a_new_place_borrows_no_prompt_that_has_little_before_it(simulate, lines_down):
    model = FakeModel(LINE)
    client = simulate(model.settings(context=[]))
    uri = client.open("a.py", LONG)
    key(client, uri, "t")
    client.wait(3)
    line = int(re.findall(r"step_(\d+)", model.prefilled[-1].prompt)[0]) + lines_down
    at = LONG.index(f"step_{line} =")
    client.edit(uri, at, "t\n")
    client.suggest(uri, at + 1, explicit=False)
    assert f"step_{line - 20} = value" in model.streams[-1].prompt
