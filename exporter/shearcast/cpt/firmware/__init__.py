"""The firmware project: its sources, and the checks that it agrees with the host."""
