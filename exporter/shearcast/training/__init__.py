"""The five papers' methods: optimisers, estimators, recipes, and `train`, which measures them honestly."""
