"""The simulated backends: kinematic, and PyBullet with or without wheels."""
