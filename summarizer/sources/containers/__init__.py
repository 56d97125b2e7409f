"""From paths to JSON objects: folders, archives, encodings and damage."""
