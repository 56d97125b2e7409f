"""The score stage: the confidence in a fix, and its calibration."""
