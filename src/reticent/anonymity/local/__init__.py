"""Local recoding: each class gets its own cells, and rows with equal values may go to different classes."""
