"""How a model is learned, stored and used. A model is a function of noisy sums of bounded per-reader statistics."""
