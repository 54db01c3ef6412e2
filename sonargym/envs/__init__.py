"""Gymnasium's single and vector envs over any task, and their rendering."""
