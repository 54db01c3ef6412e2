"""Loading agents, running them in worlds, and comparing them."""
