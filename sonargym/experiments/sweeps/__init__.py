"""Many trainings and drives as jobs, on local cores or a cluster, each of which is done only once."""
