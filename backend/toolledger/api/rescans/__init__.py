"""How far the server is with applying changed rules to what it holds."""
