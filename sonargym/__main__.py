"""`python -m sonargym`."""

from sonargym.cli.main import script

script()
