"""Bringing a wall follower's controller file of an older format up to today's."""

from typing import Any

# Settings of the perception `cones` that only format 1 has.
RETIRED_SETTINGS = (
    "corner_radius",
    "room_share",
    "depth_share",
    "ahead_share",
    "overhang",
    "blind_overhang",
    "run_on",
    "keep_right",
    "widening",
)
FORMAT_1_DEFAULTS = {"lookahead": 0.6, "passage": 1.1}  # for files that leave these out


def migrated(content: dict[str, Any]) -> dict[str, Any]:
    """A controller file's `content` in today's format. The schema reports what is malformed."""
    if content["format"] != 1:
        return content
    # In format 1, the safety filter was part of recovery.
    content = content | {"format": 2, "safety": content.get("recovery")}
    perception = content.get("perception")
    origin = content.get("origin", {})
    if isinstance(perception, dict) and isinstance(origin, dict):
        retired = {name: value for name, value in perception.items() if name in RETIRED_SETTINGS}
        kept = {name: value for name, value in perception.items() if name not in retired}
        content["perception"] = FORMAT_1_DEFAULTS | kept | {"version": 1}
        content["origin"] = origin | {"retired_perception": retired}
    return content
