"""Closing and folding epochs. Nothing here reads, writes or looks at a clock."""
