"""The methods of `Device`, a file for each subject."""
