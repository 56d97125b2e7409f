"""Reading the user's files and a server's Retry-After, and writing files safely."""
