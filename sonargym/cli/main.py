"""The `sonargym` command."""

import gc
import pkgutil
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import tyro

from sonargym.cli import commands
from sonargym.cli.interrupt import reliable_interrupt
from sonargym.errors import InputError, SonargymError
from sonargym.version import __version__

DESCRIPTION = (
    f"sonargym {__version__}: "
    "learn readable controllers for robots with cheap, noisy range sensors."
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Returns the exit status: 2 for bad input, 1 for a failure and 130 for Ctrl-C.

    Args:
        arguments: The command's name and its options; by default those of the process.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    if "--version" in arguments[:2]:  # second, after the command that a script puts first
        print(f"sonargym {__version__}")
        return 0
    command = tyro.extras.subcommand_cli_from_dict(
        _commands(),
        prog="sonargym",
        description=DESCRIPTION,
        args=arguments,
        config=(tyro.conf.DisallowNone,),
    )
    try:
        with reliable_interrupt():
            command.run()
    except (SonargymError, OSError) as error:
        print(f"sonargym: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt as interrupt:
        notes = getattr(interrupt, "__notes__", [])
        print("; ".join(["sonargym: interrupted", *notes]), file=sys.stderr)
        return 130
    return 0


def script(*command: str) -> None:
    """Run a command with the process's options, and exit. Every entry point calls this.

    Args:
        command: Its name, such as "train-wall", unless that is the process's first option.
    """
    # Imports make many lasting objects, which the collector would go through again and again.
    gc.set_threshold(100_000)
    status = main([*command, *sys.argv[1:]])
    gc.freeze()
    sys.exit(status)


def _commands() -> dict[str, Callable[..., Any]]:
    """The `Command` class of each module in commands/, by the command's name."""
    classes = {}
    for module in pkgutil.iter_modules(commands.__path__):
        name = module.name.replace("_", "-")
        classes[name] = import_module(f"{commands.__name__}.{module.name}").Command
    return classes
