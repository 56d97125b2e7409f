"""The local web app in which people review entries."""
