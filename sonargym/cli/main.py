"""The `sonargym` command."""

import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

import tyro

from sonargym.cli import commands
from sonargym.cli.interrupt import reliable_interrupt
from sonargym.errors import InputError, SonargymError
from sonargym.version import __version__

DESCRIPTION = f"sonargym {__version__}: learn readable controllers for robots with cheap, noisy range sensors."


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The exit status is 2 for bad input, 1 for a failure and 130 for Ctrl-C."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if "--version" in arguments[:2]:  # second, after the command that a script puts first
        print(f"sonargym {__version__}")
        return 0
    found = {
        module.name.replace("_", "-"): import_module(f"{commands.__name__}.{module.name}").Command
        for module in pkgutil.iter_modules(commands.__path__)
    }
    command = tyro.extras.subcommand_cli_from_dict(
        found,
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
        print(
            "; ".join(["sonargym: interrupted", *getattr(interrupt, "__notes__", [])]),
            file=sys.stderr,
        )
        return 130
    return 0


def script(command: str) -> None:
    """What a file in scripts/ does."""
    sys.exit(main([command, *sys.argv[1:]]))
