"""What differs between coding agents."""
