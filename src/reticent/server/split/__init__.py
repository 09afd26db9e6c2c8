"""The split channel. The first server is the site's own; the second holds one share of each report."""
