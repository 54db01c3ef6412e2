import pytest

from sonargym import load_robot
from sonargym.errors import InputError
from sonargym.storage import read_json


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"rules": [\n  1,\n]}', "comma"),
        ('// mine\n{"rules": []}', "line 1: .*'// mine'"),
        ('{\n"side": “left”}', "line 2: .*“left”"),
        ('{"rules": [1,', "ends too soon"),
        ("", "ends too soon"),
    ],
)
def test_a_slip_in_edited_json_is_named(tmp_path, text, message):
    (tmp_path / "mine.json").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"mine.json: .*{message}"):
        read_json(tmp_path / "mine.json")


def test_a_file_of_another_kind_lists_the_keys_that_it_lacks(tmp_path):
    (tmp_path / "room.yaml").write_text("goals: [[7, 4]]", encoding="utf-8")
    with pytest.raises(InputError, match=r"goals: unknown key; radius, .*, sonar are missing"):
        load_robot(tmp_path / "room.yaml")
