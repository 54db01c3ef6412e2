"""Sweeps over settings and seeds, and the reproduction of the papers."""
