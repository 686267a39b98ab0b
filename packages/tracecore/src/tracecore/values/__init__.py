"""Values as tagged JSON, their hashes, and the fingerprints of functions."""
