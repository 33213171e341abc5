"""The vocabulary and the small tools that every other package may use."""
