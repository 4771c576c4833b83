"""The loopback model endpoint that keeps what hosts send."""
