"""What can be read without a model: error lines, signatures, families and versions."""
