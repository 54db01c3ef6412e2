"""The command line. Each command parses its options, makes one library call, and prints results."""
