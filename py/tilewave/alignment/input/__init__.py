"""From the user's sequences to tokens."""
