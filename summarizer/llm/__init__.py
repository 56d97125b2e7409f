"""Gets a valid answer from a model.

A request passes three layers. `Client` answers from the cache, or repairs the request until the
reply is valid. A `Sender` gets one completion, at once or from a batch, or only prices it for a
dry run. A `Connection` carries one HTTP request.
"""
