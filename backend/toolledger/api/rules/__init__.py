"""The rules in force, their recent hits, and trying a draft against history."""
