"""Serves the knowledge base to coding assistants over the Model Context Protocol."""
