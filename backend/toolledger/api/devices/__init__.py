"""Who reports from where."""
