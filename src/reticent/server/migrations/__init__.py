"""Each file in versions/ is a step that released databases may have taken, and never changes."""
