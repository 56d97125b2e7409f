"""Writing the user's files safely."""
