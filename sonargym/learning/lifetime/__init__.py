"""Lifetime learning: a GP evolves evaluation functions, under which an SSGA learns rules."""
