"""What a model achieves on a log, measured exactly and so for the operator alone."""
