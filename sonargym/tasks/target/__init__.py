"""Following a walker."""
