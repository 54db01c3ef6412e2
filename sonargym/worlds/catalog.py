"""Finding a world by name or path."""

import os
import re
from functools import cache
from pathlib import Path
from typing import TypeAlias

from sonargym.errors import InputError
from sonargym.storage import locate, shipped
from sonargym.worlds.circuit import NOMAD_SCALE, Scale
from sonargym.worlds.files import parse_world, read_world
from sonargym.worlds.generator import generate_world
from sonargym.worlds.maps import map_world
from sonargym.worlds.occupancy import IMAGE_SUFFIXES, is_ros_map, read_ros_map
from sonargym.worlds.world import World
from sonargym.yaml_file import YamlFile

WorldLike: TypeAlias = World | str | os.PathLike[str]

SHIPPED = shipped(Path(__file__).parent / "shipped", ".yaml")
TEST_WORLDS = ("A", "B", "C", "D", "E", "F")

_read_shipped = cache(read_world)


def load_world(world: WorldLike, scale: Scale = NOMAD_SCALE) -> World:
    """A shipped world, a world file, a ROS map, or the generator's `generated-N` or `roomy-N` at that scale."""
    if isinstance(world, World):
        return world
    if generated := re.fullmatch(r"(generated|roomy)-(\d{1,18})", str(world), re.IGNORECASE):
        return generate_world(int(generated[2]), scale, roomy=generated[1].lower() == "roomy")
    path = locate("world", world, SHIPPED)
    if path in SHIPPED.values():
        return _read_shipped(path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise InputError(f"{path}: an image has no scale; give its map's YAML file, or use `import-map --resolution`")
    file = YamlFile(path)
    return map_world(read_ros_map(file), path, scale) if is_ros_map(file) else parse_world(file)
