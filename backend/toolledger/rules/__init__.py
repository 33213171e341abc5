"""What clients' payloads, results, secrets and policies mean. Only the rate limiter does any I/O."""
