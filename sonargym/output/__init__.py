"""Writing results: one command at a time, all or nothing, and over our own files only."""
