"""Following a wall."""
