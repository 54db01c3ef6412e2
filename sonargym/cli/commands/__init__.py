"""A module for each command. Its dataclass `Command` has the options as fields, and a method `run`.

The docstrings of the class and its fields are the text of `--help`. These modules import the
library inside `run`, so that `--help` stays quick.
"""
