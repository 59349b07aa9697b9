"""Compile C for a board, and run it on an emulated Cortex-M."""
