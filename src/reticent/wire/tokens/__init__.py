"""Privacy Pass tokens of type 2 (RFC 9576 to 9578). Anyone can check one, and nobody can tell whom it was issued to."""
