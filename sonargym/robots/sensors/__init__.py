"""Models of range sensors."""
