"""What solvi and corollary both need, and users do not."""
