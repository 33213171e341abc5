"""Search over calls, prompts and replies. `followers.search` keeps the index that these queries read."""
