"""Many threads, or other model steps, at once.

`build` brings a knowledge base up to date: `backlog` finds the threads that need work, and
`threads` takes them through the pipeline. `runner` asks the model, at once or through `batch`,
and `workers` or a `cluster` does the work that needs only a processor.
"""
