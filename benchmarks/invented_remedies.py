"""Invented fixes for five errors. Those in one inner list are one remedy in different words."""

FITTING = {
    "out of memory": [
        [
            "Lower the batch size.",
            "Use a smaller `batch_size`.",
            "Reduce the batch size until the model fits in GPU memory.",
            "Halve `batch_size` in the DataLoader, for example from 64 to 32.",
            "Your batch size is too large for that card.",
            "Try smaller batches.",
        ],
        [
            "Wrap the validation loop in `torch.no_grad()`.",
            "Run evaluation under `with torch.no_grad():` so that no activations are kept.",
            "Disable gradients during validation with `torch.no_grad()`.",
        ],
        [
            "Train with mixed precision.",
            "Enable automatic mixed precision with `torch.cuda.amp.autocast`.",
            "Use `autocast` for mixed precision training to save GPU memory.",
        ],
        [
            "Accumulate `loss.item()` instead of the loss tensor.",
            "Add `loss.item()` to the running total, so that the graph is freed.",
        ],
        ["Reduce the image size.", "Resize the images to a smaller resolution."],
        ["Increase the batch size."],
        ["Reduce the hidden size of the model to save GPU memory."],
        [
            "Kill the other process that holds the GPU.",
            "Find the stale process with `nvidia-smi` and kill it.",
        ],
        ["Call `torch.cuda.empty_cache()` between runs.", "Empty the CUDA cache."],
    ],
    "no kernel image": [
        [
            "Upgrade PyTorch.",
            "Update to the latest PyTorch release.",
            "Install a newer version of PyTorch, which supports your GPU.",
        ],
        ["Downgrade PyTorch to 1.12.", "Go back to an older PyTorch version."],
        ["Upgrade the NVIDIA driver.", "Install a newer driver.", "Update your GPU driver to 535."],
        ["Downgrade the NVIDIA driver."],
        [
            "Build PyTorch from source with `TORCH_CUDA_ARCH_LIST=3.5`.",
            "Compile it from source, setting `TORCH_CUDA_ARCH_LIST` to your architecture.",
        ],
    ],
    "worker killed": [
        ["Set `num_workers=0`.", "Pass `num_workers=0` to the DataLoader."],
        ["Increase `num_workers`.", "Use more workers."],
        [
            "Increase the container's shared memory with `--shm-size`.",
            "Start Docker with `--shm-size=8g` to get more shared memory.",
        ],
        ["Pin the memory.", "Set `pin_memory=True`."],
        ["Do not pin the memory.", "Set `pin_memory=False`."],
    ],
}
HELD_OUT = {
    "two devices": [
        [
            "Move the inputs to the GPU with `.to(device)`.",
            "Call `inputs = inputs.to(device)` before the forward pass.",
            "Send the input tensor to the same device as the model.",
        ],
        [
            "Register the tensor as a buffer with `register_buffer`.",
            "Use `self.register_buffer` for the mask, so that it moves with the module.",
        ],
        [
            "Keep the layers in an `nn.ModuleList` instead of a Python list.",
            "Replace the plain list with `nn.ModuleList`.",
        ],
        ["Create the optimizer after moving the model."],
        ["Create the optimizer before moving the model."],
        [
            "Load the checkpoint with `map_location`.",
            "Pass `map_location=device` to `torch.load`.",
        ],
    ],
    "connection timed out": [
        [
            "Raise the timeout.",
            "Set a longer `timeout` in the client.",
            "Increase the client timeout to 60 seconds.",
        ],
        ["Shorten the timeout."],
        [
            "Open port 4500 in the firewall.",
            "Allow traffic on port 4500 through the firewall.",
            "Add a firewall rule for the server's port.",
        ],
        ["Turn off IPv6.", "Disable IPv6 on the host."],
        ["Enable IPv6 on the host."],
        ["Restart the server.", "Reboot the server, which clears the stale connections."],
        ["Restart the client."],
        ["Upgrade the client library.", "Use the newest client library."],
        ["Roll back the client library.", "Downgrade the client library to 6.2."],
        ["Increase the pool size.", "Use a bigger connection pool."],
    ],
}
