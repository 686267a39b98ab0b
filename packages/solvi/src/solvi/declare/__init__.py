"""What the user writes: parts, catalogs, questions and outputs."""
