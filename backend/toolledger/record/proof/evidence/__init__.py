"""An evidence file: one web page that holds some rows, their bodies and their proofs, and is signed as a whole."""
