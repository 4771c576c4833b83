"""What the drivers of hosts that run on Node share."""
