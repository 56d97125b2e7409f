"""Labels: what is known to be true of a thread, and what several people's labels add up to."""
