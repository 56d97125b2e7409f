"""The locate stage: which posts and sentences hold the fix. English cue phrases stay here."""
