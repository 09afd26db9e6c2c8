"""`reticent serve`: it collects contributions, closes epochs and publishes the signed file."""
