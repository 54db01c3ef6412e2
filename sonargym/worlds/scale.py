"""How lengths that suit the Nomad are scaled for another robot."""

from typing import Annotated, NamedTuple

from sonargym.arguments import Within

NOMAD_RADIUS = 0.265  # m
NOMAD_OFFSET = 0.775  # m from the Nomad's centre to the wall that it follows

Factor = Annotated[float, Within(0.001, 1000)]


class Scale(NamedTuple):
    """The factors that turn the Nomad's lengths into those of another robot or wall distance."""

    body: Factor  # the ratio of the radii; it scales gaps and passages
    reach: Factor  # the ratio of the distances from centre to wall; it scales all other lengths

    @classmethod
    def of(cls, radius: float, wall_distance: float) -> "Scale":
        """The scale of a robot.

        Args:
            radius: The robot's radius, in metres.
            wall_distance: The distance that it keeps from its hull to the wall, in metres.
        """
        return cls(radius / NOMAD_RADIUS, (radius + wall_distance) / NOMAD_OFFSET)


NOMAD_SCALE = Scale(1.0, 1.0)
