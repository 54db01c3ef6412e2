"""Controllers whose training was interrupted, or that failed their check."""

from collections.abc import Mapping

INTERRUPTED = "its training was interrupted"
FAILED_CHECK = "it failed its check"


def why_unfinished(agent: object) -> str | None:
    """Why an agent or a controller is unfinished, by its `origin`; None if it isn't."""
    controller = getattr(agent, "controller", agent)
    return unfinished_in(getattr(controller, "origin", {}))


def unfinished_in(origin: Mapping[str, object]) -> str | None:
    """The reason that a controller's origin gives."""
    reason = origin.get("unfinished")
    if isinstance(reason, str):
        return reason
    # Version 0.2.0 gave no reason, only these two signs.
    if origin.get("interrupted") is True:
        return INTERRUPTED
    lapped = origin.get("lapped_roomy")
    if origin.get("version") == "0.2.0" and isinstance(lapped, int | float) and lapped < 0.9:
        return FAILED_CHECK
    return None


def unfinished_note(name: str, reason: str) -> str:
    """The sentence that reports and exports carry."""
    return f"{name} is unfinished: {reason}."
