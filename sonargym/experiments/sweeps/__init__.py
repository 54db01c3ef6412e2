"""Many trainings and drives as jobs, each done only once, on local cores or a cluster."""
