"""A protein against DNA: each reading frame is searched as a protein of its own."""
