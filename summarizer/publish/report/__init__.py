"""The study's figures: `study.py` counts them, and the other modules write them out."""
