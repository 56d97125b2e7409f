"""Many threads at once: the settings, one loop, and where that loop's work is done."""
