"""What passes between devices and the server. docs/protocol.md describes it."""
