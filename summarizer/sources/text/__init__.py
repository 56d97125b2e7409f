"""From a post's HTML or Markdown to the text that every later stage reads."""
