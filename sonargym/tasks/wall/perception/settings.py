"""The settings of wall perception, and the small records that both of its kinds use."""

from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, Field

from sonargym.arguments import OneOf
from sonargym.errors import choose
from sonargym.records import Record
from sonargym.tasks.task import PerceptionSettings

# Raise a kind's version whenever it gives other inputs for the same readings.
VERSIONS = {"cones": 2, "lines": 1}

PerceptionKind = Annotated[str, OneOf("perception", tuple(VERSIONS))]


def _known(kind: str) -> str:
    return choose("perception", kind, VERSIONS)


class WallPerceptionSettings(PerceptionSettings):
    """`lines` is the paper's perception. The lengths belong to `cones`, and are the Nomad's."""

    # With wider bounds or more settings, many small errors outvote the rare collision or stall.
    tunable: ClassVar[dict[str, tuple[float, float]]] = {
        "near": (0.2, 0.5),
        "far": (0.75, 1.25),
        "lookahead": (0.0, 0.6),
    }

    kind: Annotated[str, AfterValidator(_known)] = "cones"
    near: float = Field(default=0.36, gt=0, le=5)  # m along the lane where its direction starts
    far: float = Field(default=1.04, gt=0, le=5)  # m along the lane where its direction ends
    passage: float = Field(default=1.04, ge=0.7, le=3)  # m, the narrowest opening to drive into
    lookahead: float = Field(default=0.3, ge=0, le=5)  # s of driving to where RD is measured
    version: int | None = None  # of that kind, when the rules were tuned; None for today's

    def of_kind(self, kind: str) -> Self:
        if _known(kind) == self.kind:
            return self
        return self.model_copy(update={"kind": _known(kind), "version": None})

    def stored(self) -> dict[str, object]:
        return self.model_dump() | {"version": self.version or VERSIONS[self.kind]}

    def warning(self) -> str | None:
        if self.version in (None, VERSIONS[self.kind]):
            return None
        return (
            f"was tuned with another version of the perception {self.kind!r}; "
            "it runs with today's, but train it again for the best result"
        )


class Wanted(Record):
    """How the robot is meant to drive, and the factors on the Nomad's lengths; see `Scale`."""

    body: float
    reach: float
    offset: float  # m from the robot's centre to the wall
    wall_distance: float  # m from the hull to the wall
    top_speed: float  # m/s


class View(Record):
    """Where perception has found the walls."""

    right: float  # m from the hull to the wall that is followed
    left: float  # m from the hull to the other side
    angle: float  # rad; positive towards the wall, and 0 along it
    found: bool
