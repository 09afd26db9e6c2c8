"""A reader's side: the history, the ranking, and the choice of what leaves."""
