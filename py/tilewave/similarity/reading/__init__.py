"""From a file's text to tokens."""
