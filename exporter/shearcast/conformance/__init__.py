"""Run each delivered artifact on probe rows and compare it with the original."""
