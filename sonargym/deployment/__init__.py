"""Driving a real robot: the run, its recording and replay, and a server to rehearse on."""
