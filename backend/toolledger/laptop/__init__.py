"""What runs on a developer's machine, and needs neither the database nor the server's code."""
