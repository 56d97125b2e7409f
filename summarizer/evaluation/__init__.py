"""`eval` and `calibrate`: scoring entries against labels, and fitting on them."""
