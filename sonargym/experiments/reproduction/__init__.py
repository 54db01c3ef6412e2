"""The experiments of both papers, as jobs of a sweep, and their tables beside the published figures."""
