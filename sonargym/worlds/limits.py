"""How large a world from a file or a map may be."""

MAX_SIDE = 1000.0  # m; a larger world was drawn in another unit
MAX_SEGMENTS = 200_000
MAX_MOVERS = 1000


def exceeded_limit(side: float, segments: int) -> str | None:
    """A message that says which limit a world exceeds, or None if it is within them.

    Args:
        side: The longer side of the world's bounding box, in metres.
        segments: Its number of wall segments.
    """
    if side >= MAX_SIDE:
        return (
            f"the world is {side:g} m across, and the limit is {MAX_SIDE:g} m; "
            "if it is drawn in millimetres or centimetres, give metres"
        )
    if segments > MAX_SEGMENTS:
        return f"{segments:,} segments are more than the limit of {MAX_SEGMENTS:,}"
    return None
