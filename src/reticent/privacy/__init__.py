"""Bounds, noise and accounting. Nothing here knows what a model is."""
