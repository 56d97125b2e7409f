"""What leaves the knowledge base: exports, and the report on which errors get solved."""
