"""Saying what a file looks like, when it is not of the kind that was asked for."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sonargym.errors import InputError

HEAD_BYTES = 200_000  # how much of a file is searched for signatures
FOLDER_INDEXES = ("metadata.yaml", "model.sdf")  # files that identify a bag's or a model's folder

URDF = "a URDF model"
IMAGE = "an image"
MAP = "a ROS map"
WORLD = "a sonargym world file"
ROBOT = "a sonargym robot file"
CONTROLLER = "a sonargym controller file"
RECORDING = "a sonargym recording"
LIBRARY = "a sonargym function library"

# A regular expression for each kind of file. If several match, a message names the first.
SIGNATURES = {
    IMAGE: rb"\A(\x89PNG|\xff\xd8\xff|GIF8|BM.{4}\0|II\*\0|MM\0\*|P[1-6]\s|RIFF.{4}WEBP)",
    "a ROS 1 bag": rb"\A#ROSBAG",
    "a ROS 2 bag": rb"\A(\x89MCAP|SQLite format 3.*topics)|^rosbag2_bagfile_information:",
    "a Stable-Baselines3 model, which is given as sb3:ppo:FILE": rb"\APK\x03\x04.{26}data",
    "a zip archive": rb"\APK\x03\x04",
    "a Python pickle": rb"\A\x80[\x02-\x05]",
    "a gzip archive": rb"\A\x1f\x8b",
    "a NumPy array": rb"\A\x93NUMPY",
    "a point cloud": rb"\A(# \.PCD|ply\r?\n)",
    "an STL mesh": rb"\Asolid .*facet normal",
    "a DXF drawing": rb"\A\s*0\s+SECTION\s",
    "a PDF document": rb"\A%PDF",
    RECORDING: rb'\A[^\n]*"mission"\s*:',
    "a sonargym report": rb'"results"\s*:\s*\[',
    CONTROLLER: rb'"(rules"\s*:\s*\[|then"\s*:)',
    LIBRARY: rb'"functions"\s*:\s*\[',
    "a ROS 2 parameter file, such as nav2's": rb"^ *ros__parameters\s*:",
    "a ROS 1 costmap's parameter file": rb"^(global_costmap|local_costmap|observation_sources):",
    WORLD: rb'(?i)^boundary\s*:|"boundary"\s*:',
    MAP: rb"^(free_thresh|occupied_thresh)\s*:",
    ROBOT: rb"(?i)^(sonar|max_speed)\s*:",
    "a web page": rb"<html[\s>]",
    "a Gazebo world in SDF": rb"\A(?=.*<sdf[\s>]).*<world[\s>]",
    "a Gazebo model in SDF": rb"<sdf[\s>]",
    "a xacro file, which `xacro` turns into a URDF": rb"\A(?=.*<robot\s).*(<xacro:|\$\{)",
    URDF: rb"\A\s*(?=<)(?!.*(<xacro:|\$\{)).*<robot\b",
    "a MuJoCo model": rb"<mujoco[\s>]",
    "a ROS launch file": rb"<launch[\s>]",
    "an SVG drawing": rb"<svg[\s>]",
    "a Webots world": rb"\A#VRML",
    "a Stage world": rb'^[ \t]*(include\s+"|define\s+\w+\s+\w+\s*\(|(floorplan|window)\s*\()',
    "an IR-SIM world": rb"\A(?=.*^world:).*^(robot|obstacle):",
    "a fuzzylite controller in FLL": rb"^(Engine|InputVariable|RuleBlock):",
    "a fuzzy controller in FCL or FIS": rb"^(FUNCTION_BLOCK|\[System\])",
    "a table in CSV": rb"\A[\w .\"-]+(,[\w .\"-]*){2,}\r?\n",
}

# For each thing that a user can be asked for: the right kinds of file, and their description.
ACCEPTED = {
    "world": ((WORLD, MAP), "a world file or a ROS map, both in YAML; see docs/worlds.md"),
    "map": ((MAP, IMAGE), "a ROS map's YAML file or a floor-plan image; see docs/maps.md"),
    "robot": ((ROBOT,), "a robot file in YAML, with the size and the sensors; see docs/robots.md"),
    "controller": ((CONTROLLER,), "a controller.json, which train-wall and train-goal write"),
    "recording": ((RECORDING,), "a recording.jsonl, which run-robot writes, or its folder"),
    "library": ((LIBRARY,), "a function library in JSON, which train-goal --library writes"),
    "model": ((URDF,), "a URDF file with collision shapes"),
}
ACCEPTED["agent"] = ACCEPTED["controller"]


@contextmanager
def expecting(wanted: str, path: Path) -> Iterator[None]:
    """Improve an `InputError` from the block by saying what kind of file was given.

    If the file is of another known kind, that replaces the message. If it is of no known kind, what
    is accepted is added. A file that the block can read is never inspected.

    Args:
        wanted: What the block reads: a key of ACCEPTED.
        path: The file that it reads.
    """
    try:
        yield
    except InputError as error:
        right_kinds, accepted = ACCEPTED[wanted]
        kinds = _kinds_of(path)
        if not kinds and _head(path) and accepted not in str(error):
            raise InputError(f"{error}; the {wanted} must be {accepted}") from None
        if not kinds or set(kinds) & set(right_kinds):
            raise
        cause = f"this looks like {kinds[0]}; the {wanted} must be {accepted}"
        raise InputError(f"{path}: {cause}") from None


def _kinds_of(path: Path) -> list[str]:
    files = [path] + [path / name for name in FOLDER_INDEXES]
    head = b"".join(map(_head, files)).removeprefix(codecs.BOM_UTF8)
    flags = re.MULTILINE | re.DOTALL
    return [kind for kind, pattern in SIGNATURES.items() if re.search(pattern, head, flags)]


def _head(path: Path) -> bytes:
    try:
        if not path.is_file():  # a pipe could wait for ever
            return b""
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b""
