"""Fields of the user's own, which a prompt declares and every entry then carries."""
