"""How messages and pages put things: counts, faults in a file, and other people's text."""
