"""What walls are made of."""

from typing import Annotated

from pydantic import AfterValidator

from sonargym.arguments import OneOf
from sonargym.errors import choose

# A ray that meets a surface within this angle of the normal echoes; any other is reflected away.
CRITICAL_ANGLE_DEG = {"brick": 60.0, "plaster": 30.0, "wood": 15.0, "glass": 7.0}

# How each material is drawn in pictures.
COLOUR = {"brick": "#a8452f", "plaster": "#4a4f57", "wood": "#c58a3a", "glass": "#4fb3d9"}

Material = Annotated[
    str,
    OneOf("material", CRITICAL_ANGLE_DEG),  # as an argument
    AfterValidator(lambda name: choose("material", name, CRITICAL_ANGLE_DEG)),  # in a file
]
