"""Running a plan of steps on one input, and deciding from its records."""
