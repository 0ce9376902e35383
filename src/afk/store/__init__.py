"""What afk keeps on disk."""
