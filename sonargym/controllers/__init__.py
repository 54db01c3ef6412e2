"""Policies, the pipeline that runs one, controller files and exports."""
