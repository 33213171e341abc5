"""What calls did, by what they did it to: projects, files, hosts, packages and programs."""
