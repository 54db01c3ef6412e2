"""Driving a real robot: the run, its recording, replay and picture, and a simulated robot to rehearse on."""
