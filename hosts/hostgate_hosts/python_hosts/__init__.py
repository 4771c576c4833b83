"""What the drivers of hosts written in Python share."""
