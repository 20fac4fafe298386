"""Compare. `job.py` takes a class through intake/, reading/ and measure/ to `result.py`.

review/ holds what a teacher then does with the pairs.
"""
