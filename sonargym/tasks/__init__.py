"""What a robot is to do. Each folder here is one task; see task.py."""
