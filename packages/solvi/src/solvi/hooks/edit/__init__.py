"""What an edit would do to the files, worked out in memory."""
