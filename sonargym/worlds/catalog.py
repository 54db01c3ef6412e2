"""Finding a world by name or path."""

import os
import re
from functools import cache
from pathlib import Path
from typing import TypeAlias

from sonargym.arguments import checked
from sonargym.errors import InputError
from sonargym.file_kinds import expecting
from sonargym.storage import locate, shipped
from sonargym.worlds.clutter import cluttered_world, size_at
from sonargym.worlds.files import parse_world, read_world
from sonargym.worlds.furnished import furnished_world
from sonargym.worlds.generator import generate_world
from sonargym.worlds.images import IMAGE_SUFFIXES
from sonargym.worlds.maps import map_world
from sonargym.worlds.occupancy import is_ros_map, read_ros_map
from sonargym.worlds.scale import NOMAD_SCALE, Scale
from sonargym.worlds.world import World
from sonargym.yaml_file import YamlFile

WorldLike: TypeAlias = World | str | os.PathLike[str]

SHIPPED = shipped(Path(__file__).parent / "shipped", ".yaml")
FAMILIES = ("generated", "roomy", "furnished", "cluttered")  # with a world for each seed
SEEDED_NAME = re.compile(rf"(?P<family>{'|'.join(FAMILIES)})-(?P<seed>\d{{1,18}})", re.IGNORECASE)
TEST_WORLDS = ("A", "B", "C", "D", "E", "F")

_read_shipped = cache(read_world)


@checked
def load_world(world: WorldLike, scale: Scale | None = None) -> World:
    """The world that a name or a path stands for.

    Args:
        world: A shipped name, a world file, a ROS map, or `FAMILY-N` for that family's world with
            seed N. A `World` is returned as it is.
        scale: The robot that a seeded world, or a map's start, must suit. By default a cluttered
            world suits the seeker, and the others suit the Nomad.
    """
    if isinstance(world, World):
        return world
    seeded = SEEDED_NAME.fullmatch(str(world).strip())
    if seeded:
        return _seeded_world(seeded["family"].lower(), int(seeded["seed"]), scale)
    path = locate("world", world, SHIPPED, (f"{family}-N" for family in FAMILIES))
    if path in SHIPPED.values():
        return _read_shipped(path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        advice = "give its map's YAML file, or use `import-map --resolution`"
        raise InputError(f"{path}: an image has no scale; {advice}")
    with expecting("world", path):
        file = YamlFile(path)
        if is_ros_map(file):
            return map_world(read_ros_map(file), path, scale or NOMAD_SCALE)
        return parse_world(file)


def _seeded_world(family: str, seed: int, scale: Scale | None) -> World:
    if family == "cluttered":
        return cluttered_world(seed, size_at(scale) if scale else 1.0)
    if family == "furnished":
        return furnished_world(seed, scale or NOMAD_SCALE)
    return generate_world(seed, scale or NOMAD_SCALE, roomy=family == "roomy")
