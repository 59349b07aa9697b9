"""Thin click commands over the library. They import it inside their bodies, so that --help is quick."""
