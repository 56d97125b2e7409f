"""The small local model that turns a text into a vector, so that like meanings lie close."""
