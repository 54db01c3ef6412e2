"""Where the robot has just been, and the wall that it had beside it there."""

from sonargym.compiled import Record, kernel, layout
from sonargym.plane import seen_along, squared

MARKS = 80
SPACING = 0.18  # m at the Nomad's scale, at least
MARK = layout(at="c16", back="c16", wall="c16")  # `back` leads to the mark before
TRAIL = layout(ints="count", marks=(MARK, MARKS))  # a ring: mark n is at n % MARKS


@kernel
def extend_trail(frame: Record, trail: Record, wall: complex) -> None:
    robot, count = complex(frame.x, frame.y), trail.count
    back = trail.marks[(count - 1) % MARKS].at - robot if count else 0j
    if not count or squared(back) > (SPACING * frame.reach_scale) ** 2:
        mark = trail.marks[count % MARKS]
        mark.at, mark.back, mark.wall = robot, back, wall
        trail.count += 1


@kernel
def uncrossed_share(trail: Record, start: complex, chord: complex) -> float:
    """How much of a chord comes before the trail crosses it, and so could be wall; 1 if it doesn't."""
    share = 1.0
    for index in range(min(trail.count, MARKS)):
        mark = trail.marks[index]
        at, back = seen_along(mark.at - start, chord), seen_along(mark.back, chord)
        if at.imag * (at.imag + back.imag) < 0.0:
            along = (at.real - at.imag * back.real / back.imag) / squared(chord)
            if 0.0 < along < share:
                share = along
    return share
