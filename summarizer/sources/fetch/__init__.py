"""Makes and refreshes a dump folder from a live Discourse forum."""
