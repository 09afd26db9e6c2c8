"""`serve --demo`: a made-up news site in front of a real server."""
