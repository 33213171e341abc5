"""Search over calls, prompts and replies: the index, the job that keeps it current, and queries against it."""
