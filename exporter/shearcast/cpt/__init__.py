"""The cone penetrometer: its calibration, its signal chain on the host, and its firmware."""
