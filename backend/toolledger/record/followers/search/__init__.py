"""The search index: how text becomes documents, and the job that keeps them current."""
