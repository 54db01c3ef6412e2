"""Real robots: the links that reach them, the guard that keeps them safe, and simulated servers.

`backend` runs in the agent's process. `guard` and the links run in a process of their own, which
compiles the safety filter before the robot may move.
"""
