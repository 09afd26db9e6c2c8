"""Sums that no one party can look into (Canny, "Collaborative Filtering with Privacy", 2002). Start at `site.py`."""
