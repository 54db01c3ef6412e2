"""Examples, WCOR and its rivals, refinement by driving, the lifetime learner, and sweeps."""
