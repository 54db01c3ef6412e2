"""The experiments of both papers as jobs, and their tables beside the published figures."""
