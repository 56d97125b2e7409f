"""Invented fixes for seven errors. Those in one inner list are one remedy in different words."""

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
HELD_OUT = {
    "loss is nan": [
        [
            "Lower the learning rate.",
            "Try a smaller learning rate, such as 1e-4.",
            "Decrease `lr` by a factor of ten.",
        ],
        [
            "Clip the gradients.",
            "Add gradient clipping with `torch.nn.utils.clip_grad_norm_`.",
            "Call `clip_grad_norm_` before the optimizer step.",
        ],
        ["Normalise the inputs.", "Normalize your input data to zero mean and unit variance."],
        [
            "Add a small epsilon inside the logarithm.",
            "Use `torch.log(x + eps)` so that the argument is never zero.",
        ],
        ["Turn off mixed precision.", "Disable mixed precision and train in float32."],
        ["Turn on mixed precision."],
        ["Lower the dropout rate."],
        ["Remove the rows with missing values.", "Drop samples that have missing values."],
    ],
    "build fails": [
        [
            "Delete the build folder and run CMake again.",
            "Remove the `build` directory, then reconfigure with CMake.",
            "Start from a clean build folder.",
        ],
        ["Install the X11 development headers.", "Install `libx11-dev`, the X11 headers."],
        ["Install the OpenGL development headers."],
        ["Upgrade CMake.", "Use a more recent CMake.", "Your CMake is too old: get 3.20."],
        ["Upgrade the compiler.", "Switch to a newer compiler, such as GCC 12."],
        ["Use an older compiler."],
        [
            "Set `ANDROID_NDK` to the folder of the NDK.",
            "Export the `ANDROID_NDK` environment variable.",
        ],
        ["Fetch the submodules.", "Run `git submodule update --init` to fetch the submodules."],
        ["Build with fewer parallel jobs.", "Reduce the number of jobs with `-j2`."],
    ],
}
