"""The voom test of samples' counts, a published step a file. `steps.py` puts them in order.

Every table here is genes x samples, as in the papers. "The test of samples" in docs/conditions.md
gives the same steps in words.
"""
