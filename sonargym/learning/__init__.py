"""Learning from examples by WCOR, tuning by driving, and lifetime learning."""
