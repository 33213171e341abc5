"""The journal as reviewers see it: a call's seal, a workspace's checkpoint, and evidence files."""
