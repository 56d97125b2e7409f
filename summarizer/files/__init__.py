"""Reading the user's files, and writing them safely."""
