interactions:
- request:
    body: null
    headers:
      Content-Type:
      - application/json
    method: GET
    uri: http://127.0.0.1:45855/v1/models
  response:
    body:
      string: '{}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: null
    headers:
      Content-Type:
      - application/json
    method: GET
    uri: http://127.0.0.1:45855/props
  response:
    body:
      string: '{}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: null
    headers:
      Content-Type:
      - application/json
    method: GET
    uri: http://127.0.0.1:45855/api/ps
  response:
    body:
      string: '{}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 404
      message: Not Found
- request:
    body: '{"model":"SmolLM2-1.7B-Instruct-Q4_0","messages":[{"role":"system","content":"You
      edit forum answers for a knowledge base. Copy the whole answer into \"fix\",
      sentence by sentence, leaving out only chat such as \"I think\". Keep every
      fact, name, number and \"not\". Add nothing. Copy the reason into \"root_cause\",
      or write null if there is none. \"confidence\" is from 0 to 1. Reply in JSON."},{"role":"user","content":"Answer:
      As far as I know the exporter smooths small icons. I think you could try setting
      `scale_mode` to nearest, that helped me. Or you can just export at 2x. Note
      that the viewer only shrinks images since version 3.2."},{"role":"assistant","content":"{\"fix\":\"The
      exporter smooths small icons. Set `scale_mode` to nearest. Or export at 2x.
      The viewer only shrinks images since version 3.2.\",\"root_cause\":null,\"confidence\":0.7}"},{"role":"user","content":"Answer:
      Ok, I got rid of the hang by calling drain() before join(). Also you shouldn''t
      use daemon threads there. They never flush.\nReason: It hangs because the queue
      still holds unread items."},{"role":"assistant","content":"{\"fix\":\"Call drain()
      before join(). Don''t use daemon threads. They never flush.\",\"root_cause\":\"The
      queue still holds unread items.\",\"confidence\":0.9}"},{"role":"user","content":"Answer:
      Then restart the process, since the CUDA context is unusable after an assert.\nReason:
      The assert fires because `nn.CrossEntropyLoss` expects class indices from 0
      to 4 for five classes, so label 5 is out of range."}],"max_tokens":320,"stream":false,"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":true,"schema":{"type":"object","properties":{"fix":{"anyOf":[{"type":"string"},{"type":"null"}]},"root_cause":{"anyOf":[{"type":"string"},{"type":"null"}]},"confidence":{"type":"number"}},"required":["fix","root_cause","confidence"],"additionalProperties":false}}},"temperature":0}'
    headers:
      Content-Type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45855/v1/chat/completions
  response:
    body:
      string: '{"choices": [{"finish_reason": "stop", "index": 0, "message": {"role":
        "assistant", "content": "{\"fix\":\"Restart the process.\",\"root_cause\":\"The
        assert fires because `nn.CrossEntropyLoss` expects class indices from 0 to
        4 for five classes.\",\"confidence\":0.8}"}}], "usage": {"completion_tokens":
        46, "prompt_tokens": 364, "total_tokens": 410, "prompt_tokens_details": {"cached_tokens":
        0}}}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"model":"SmolLM2-1.7B-Instruct-Q4_0","messages":[{"role":"system","content":"You
      edit forum answers for a knowledge base. Copy the whole answer into \"fix\",
      sentence by sentence, leaving out only chat such as \"I think\". Keep every
      fact, name, number and \"not\". Add nothing. Copy the reason into \"root_cause\",
      or write null if there is none. \"confidence\" is from 0 to 1. Reply in JSON."},{"role":"user","content":"Answer:
      As far as I know the exporter smooths small icons. I think you could try setting
      `scale_mode` to nearest, that helped me. Or you can just export at 2x. Note
      that the viewer only shrinks images since version 3.2."},{"role":"assistant","content":"{\"fix\":\"The
      exporter smooths small icons. Set `scale_mode` to nearest. Or export at 2x.
      The viewer only shrinks images since version 3.2.\",\"root_cause\":null,\"confidence\":0.7}"},{"role":"user","content":"Answer:
      Ok, I got rid of the hang by calling drain() before join(). Also you shouldn''t
      use daemon threads there. They never flush.\nReason: It hangs because the queue
      still holds unread items."},{"role":"assistant","content":"{\"fix\":\"Call drain()
      before join(). Don''t use daemon threads. They never flush.\",\"root_cause\":\"The
      queue still holds unread items.\",\"confidence\":0.9}"},{"role":"user","content":"Answer:
      See the Module documentation for the details.\nReason: `self.table` stays on
      the CPU because `model.to()` moves only parameters and buffers, not plain tensor
      attributes."}],"max_tokens":320,"stream":false,"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":true,"schema":{"type":"object","properties":{"fix":{"anyOf":[{"type":"string"},{"type":"null"}]},"root_cause":{"anyOf":[{"type":"string"},{"type":"null"}]},"confidence":{"type":"number"}},"required":["fix","root_cause","confidence"],"additionalProperties":false}}},"temperature":0}'
    headers:
      Content-Type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45855/v1/chat/completions
  response:
    body:
      string: '{"choices": [{"finish_reason": "stop", "index": 0, "message": {"role":
        "assistant", "content": "{\"fix\":\"See the Module documentation for the details.\",\"root_cause\":\"`self.table`
        stays on the CPU because `model.to()` moves only parameters and buffers, not
        plain tensor attributes.\",\"confidence\":0.8}"}}], "usage": {"completion_tokens":
        50, "prompt_tokens": 347, "total_tokens": 397, "prompt_tokens_details": {"cached_tokens":
        304}}}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"model":"SmolLM2-1.7B-Instruct-Q4_0","messages":[{"role":"system","content":"You
      edit forum answers for a knowledge base. Copy the whole answer into \"fix\",
      sentence by sentence, leaving out only chat such as \"I think\". Keep every
      fact, name, number and \"not\". Add nothing. Copy the reason into \"root_cause\",
      or write null if there is none. \"confidence\" is from 0 to 1. Reply in JSON."},{"role":"user","content":"Answer:
      As far as I know the exporter smooths small icons. I think you could try setting
      `scale_mode` to nearest, that helped me. Or you can just export at 2x. Note
      that the viewer only shrinks images since version 3.2."},{"role":"assistant","content":"{\"fix\":\"The
      exporter smooths small icons. Set `scale_mode` to nearest. Or export at 2x.
      The viewer only shrinks images since version 3.2.\",\"root_cause\":null,\"confidence\":0.7}"},{"role":"user","content":"Answer:
      Ok, I got rid of the hang by calling drain() before join(). Also you shouldn''t
      use daemon threads there. They never flush.\nReason: It hangs because the queue
      still holds unread items."},{"role":"assistant","content":"{\"fix\":\"Call drain()
      before join(). Don''t use daemon threads. They never flush.\",\"root_cause\":\"The
      queue still holds unread items.\",\"confidence\":0.9}"},{"role":"user","content":"Answer:
      I fixed it by running `pip uninstall torch` and then installing the CUDA 12.4
      build with the command from the install page. `torch.cuda.is_available()` returns
      `True` now.\nReason: It showed `2.5.1+cpu`, so the cause was that pip had installed
      the CPU-only build."}],"max_tokens":320,"stream":false,"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":true,"schema":{"type":"object","properties":{"fix":{"anyOf":[{"type":"string"},{"type":"null"}]},"root_cause":{"anyOf":[{"type":"string"},{"type":"null"}]},"confidence":{"type":"number"}},"required":["fix","root_cause","confidence"],"additionalProperties":false}}},"temperature":0}'
    headers:
      Content-Type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45855/v1/chat/completions
  response:
    body:
      string: '{"choices": [{"finish_reason": "stop", "index": 0, "message": {"role":
        "assistant", "content": "{\"fix\":\"Run `pip uninstall torch` and then install
        the CUDA 12.4 build with the command from the install page.\",\"root_cause\":\"It
        showed `2.5.1+cpu`, so the cause was that pip had installed the CPU-only build.\",\"confidence\":0.9}"}}],
        "usage": {"completion_tokens": 68, "prompt_tokens": 384, "total_tokens": 452,
        "prompt_tokens_details": {"cached_tokens": 304}}}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"model":"SmolLM2-1.7B-Instruct-Q4_0","messages":[{"role":"system","content":"You
      edit forum answers for a knowledge base. Copy the whole answer into \"fix\",
      sentence by sentence, leaving out only chat such as \"I think\". Keep every
      fact, name, number and \"not\". Add nothing. Copy the reason into \"root_cause\",
      or write null if there is none. \"confidence\" is from 0 to 1. Reply in JSON."},{"role":"user","content":"Answer:
      As far as I know the exporter smooths small icons. I think you could try setting
      `scale_mode` to nearest, that helped me. Or you can just export at 2x. Note
      that the viewer only shrinks images since version 3.2."},{"role":"assistant","content":"{\"fix\":\"The
      exporter smooths small icons. Set `scale_mode` to nearest. Or export at 2x.
      The viewer only shrinks images since version 3.2.\",\"root_cause\":null,\"confidence\":0.7}"},{"role":"user","content":"Answer:
      Ok, I got rid of the hang by calling drain() before join(). Also you shouldn''t
      use daemon threads there. They never flush.\nReason: It hangs because the queue
      still holds unread items."},{"role":"assistant","content":"{\"fix\":\"Call drain()
      before join(). Don''t use daemon threads. They never flush.\",\"root_cause\":\"The
      queue still holds unread items.\",\"confidence\":0.9}"},{"role":"user","content":"Answer:
      Remove the `.cuda()` call from `__getitem__` and move each batch in the training
      loop with `batch.to(''cuda'')` instead.\nReason: The error occurs because the
      workers are forked after CUDA was initialised, and a forked process cannot use
      CUDA."}],"max_tokens":320,"stream":false,"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":true,"schema":{"type":"object","properties":{"fix":{"anyOf":[{"type":"string"},{"type":"null"}]},"root_cause":{"anyOf":[{"type":"string"},{"type":"null"}]},"confidence":{"type":"number"}},"required":["fix","root_cause","confidence"],"additionalProperties":false}}},"temperature":0}'
    headers:
      Content-Type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45855/v1/chat/completions
  response:
    body:
      string: '{"choices": [{"finish_reason": "stop", "index": 0, "message": {"role":
        "assistant", "content": "{\"fix\":\"Remove `.cuda()` call from `__getitem__`
        and move each batch to ''cuda'' instead.\",\"root_cause\":\"The error occurs
        because the workers are forked after CUDA was initialised.\",\"confidence\":0.8}"}}],
        "usage": {"completion_tokens": 54, "prompt_tokens": 371, "total_tokens": 425,
        "prompt_tokens_details": {"cached_tokens": 304}}}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
version: 1
