"""Keys of checkpoints and kept jobs, which outlast new versions and new settings with defaults."""

import hashlib
import json
from dataclasses import fields, is_dataclass

import numpy as np
import pydantic

from sonargym.worlds.identity import world_content
from sonargym.worlds.world import World


def digest(content: object) -> str:
    """A hash of content, so a world or a robot whose file was edited gets another.

    Args:
        content: JSON values, worlds, schemas and dataclasses. Fields at their defaults don't count.
    """
    text = json.dumps(content, default=_plain, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _plain(value: object) -> object:
    """What stands in the JSON for a value that is not JSON itself."""
    if isinstance(value, World):
        return {"name": value.name} | world_content(value)
    if isinstance(value, pydantic.BaseModel):
        return value.model_dump(exclude_defaults=True)
    if isinstance(value, np.generic):
        return value.item()
    if is_dataclass(value):
        return {
            field.name: getattr(value, field.name)
            for field in fields(value)
            if getattr(value, field.name) != field.default
        }
    raise TypeError(f"a key can't hold a {type(value).__name__}")
