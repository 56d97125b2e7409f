# Error families for CUDA and PyTorch. To make your own, copy this file and pass it to any
# command as `--families FILE`.
#
# A pattern is a regular expression, matched anywhere in an error line in any letter case.
# A signature belongs to the first family that matches, so narrow families come first.
# A group's name selects all of its families, as in `--match family:cuda`.
version: 1
families:
  - name: out-of-memory
    title: Out of memory
    group: cuda
    patterns:
      - '\b(?:CUDA|HIP|MPS backend) out of memory'
      - '\bcuda (?:runtime )?error\W{1,3}(?:2\W{1,4})?out of memory'
      - '\b(?:CUDA|ROCm|HIP) (?:error|failure)\b.{0,200}out of memory|GPUassert: out of memory'
      - 'cudaSuccess \(2 vs\. 0\)'
      - '(?:cuda|hip)Malloc\w*(?:\(\))? (?:failed|returned error)'
      - 'OOM when allocating tensor|ran out of memory trying to|RESOURCE_EXHAUSTED: Out of memory'
      - 'Out of memory allocating [\d,]+ bytes|Cuda Runtime \(out of memory'
      - 'torch\.(?:cuda\.)?OutOfMemoryError'
      - 'CU(?:BLAS|DNN|SOLVER|SPARSE)_STATUS_ALLOC_FAILED'
      - 'cudaErrorMemoryAllocation|CUDA_ERROR_OUT_OF_MEMORY'
      - 'DefaultCPUAllocator: (?:not enough|can.{1,6}t allocate) memory'
      - 'out of memory \(\d+\) in magma_'
      - 'The paging file is too small'
  - name: device-side-assert
    title: Device-side assert
    group: cuda
    patterns:
      - 'device-side assert|cudaErrorAssert|CUDA_ERROR_ASSERT'
      - 'Assertion .{0,20}(?:srcIndex|cur_target|idx_dim|input_val|t (?:>|&gt;)= 0).{0,120} failed'
      - 'Assertion .{0,160}index out of bounds.{0,12} failed'
  - name: illegal-access
    title: Illegal memory access
    group: cuda
    patterns:
      - 'illegal memory access|Invalid __[a-z]+__ (?:read|write)'
      - 'CUDA error\b.{0,200}(?:misaligned address|unspecified launch failure|an illegal instruction)'
      - 'cudaError(?:Illegal|Misaligned|LaunchFailure)|CUDA_ERROR_(?:ILLEGAL|MISALIGNED|LAUNCH_FAILED)'
  - name: device-mismatch
    title: Device mismatch
    group: cuda
    patterns:
      - 'Expected all tensors to be on the same device'
      - 'Input type \(torch\.cuda\.\w+\) and weight type \(torch\.\w+\)'
      - 'Input type \(torch\.\w+\) and weight type \(torch\.cuda\.\w+\)'
      - 'Expected object of (?:device type|backend) \w+ but got'
      - 'Expected object of type torch\.(?:cuda\.\w+ but found type torch\.\w+Tensor|\w+ but found type torch\.cuda)'
      - 'expected (?:device|backend) (?:cpu|cuda)\S* .{0,30}but got'
      - 'is on CPU, but expected (?:it|them) to be on GPU'
      - 'arguments are located on different GPUs|tensors are on different GPUs'
      - 'tensors are not at the same device|must be on the (?:same|current) device'
      - 'to have the same device as tensor'
      - 'must have its parameters and buffers on device'
      - 'indices should be either on cpu or on the same device'
      - 'can.{1,6}t convert cuda\S* (?:device type )?tensor to numpy'
  - name: no-kernel-image
    title: No kernel image
    group: cuda
    patterns:
      - 'no kernel image is available'
      - 'CUDA capability sm_\w+ is not compatible'
      - 'Found GPU.{0,60} which is of cuda capability'
      - 'invalid device function|cudaError(?:NoKernelImage|InvalidDeviceFunction)|CUDA_ERROR_NO_BINARY'
      - 'Unsupported gpu architecture'
  - name: driver-mismatch
    title: Driver or toolkit mismatch
    group: cuda
    patterns:
      - 'driver version is insufficient'
      - 'NVIDIA driver on your system is too old|Found no NVIDIA driver'
      - 'Driver/library version mismatch|unsupported display driver'
      - 'cudaError(?:InsufficientDriver|SystemDriverMismatch|UnsupportedPtx|CompatNotSupported)'
      - 'CUDA_ERROR_(?:SYSTEM_DRIVER_MISMATCH|UNSUPPORTED_PTX|COMPAT_NOT_SUPPORTED)'
      - 'communicate with the NVIDIA driver|NVML Shared Library Not Found'
      - 'Could not load dynamic library .libcu'
      - 'forward compatibility was attempted'
      - 'detected CUDA version .{0,20}(?:mismatches|has a minor version mismatch)'
      - 'compiled with different CUDA (?:major )?versions'
      - 'kernel version \S+ does not match DSO version'
      - 'Torch not compiled with CUDA enabled'
      - 'PTX was compiled with an unsupported toolchain'
      - 'CUDA initialization: |CUDA driver initialization failed'
      - 'lib(?:cudart|cuda|nvrtc|cusparse|curand)\.so[.\d]*: cannot open'
  - name: cudnn
    title: cuDNN
    group: cuda
    patterns:
      - 'CUDNN_STATUS_(?!SUCCESS)|\bcuDNN error|Could not create cudnn handle|Failed to get convolution algorithm'
      - 'cuDNN version (?:mismatch|incompatibility)|Loaded runtime CuDNN library'
      - 'Unable to find a valid cuDNN algorithm|unable to find an engine to execute'
      - 'libcudnn\w*\.so[.\d]*: (?:cannot open|undefined symbol)'
      - 'Could not (?:load library|locate) (?:lib)?cudnn'
  - name: cublas
    title: cuBLAS
    group: cuda
    patterns:
      - 'CUBLAS_STATUS_(?!SUCCESS)|\bcublas (?:runtime )?error'
      - 'libcublas\w*\.so[.\d]*: (?:cannot open|undefined symbol)'
  - name: nccl
    title: NCCL
    group: cuda
    patterns:
      - '\bNCCL (?:error|failure|unhandled|WARN|timeout|communicator was aborted|operations have failed)'
      - '\bnccl(?:System|Internal|UnhandledCuda|Remote)Error|\bncclInvalid(?:Usage|Argument)'
      - 'Watchdog caught collective operation timeout'
      - 'have NCCL built in'
  - name: autograd
    title: Autograd
    patterns:
      - 'modified by an in-?place operation'
      - 'backward through the graph a second time'
      - 'does not require grad and does not have a grad_fn'
      - 'grad can be implicitly created only'
      - 'leaf variable (?:that requires grad|has been moved)'
      - 'differentiated Tensors (?:appears|does not require)'
      - 'Backward\w*\W{1,7} ?returned (?:nan values|an invalid gradient|an incorrect number)'
      - 'call numpy\(\) on \w+ that requires grad'
      - 'derivative for \S+ is not implemented'
      - 'Expected to have finished reduction|Expected to mark a variable ready only once'
      - 'support automatic differentiation|dtype can require gradients'
      - 'is a view and is being modified inplace'
      - 'Error detected in \w+Backward'
  - name: shape
    title: Shape mismatch
    patterns:
      - 'size mismatch(?:,| for| at|:)|: size mismatch'
      - 'shapes cannot be multiplied|mat1 dim 1 must match'
      - 'The (?:expanded )?size of (?:the )?tensor .{0,20}must match'
      - 'Sizes of tensors must match|Tensors must have same number of dimensions'
      - 'is invalid for input of size|match the broadcast shape'
      - 'Expected input batch_size|Expected (?:target|hidden\S*) size'
      - 'Expected \w+[- ]?(?:dimensional|D)\b.{0,40} (?:input|tensor)'
      - 'expected input.{0,40} to have \d+ channels'
      - 'Dimension out of range|too many indices for tensor'
      - 'stack expects each tensor to be equal size'
      - 'target size \(.{0,60}(?:must be the same as|different to the) input size'
      - 'Kernel size can.{1,6}t be greater|Output size is too small'
      - 'must be equal to input_size|input must have \d+ dimensions'
      - 'view size is not compatible|must have same dimensions as|matrices expected, got'
      - 'multi-target not supported|only batches of spatial targets supported'
  - name: dtype
    title: Dtype mismatch
    patterns:
      - 'expected (?:object of )?scalar type \w+ but (?:found|got)'
      - 'Found dtype \w+ but expected|expected dtype \w+ but got'
      - 'must have the same dtype|to have (?:the same dtype|scalar type|one of the following scalar)'
      - 'Input type \([\w.:]+\) and (?:weight|bias) type'
      - 'Expected object of type torch\.[\w.]+ but found type'
      - 'not implemented for \W{0,2}(?:#39;)?(?:Half|BFloat16|Long|Int|Byte|Bool|Float|Double)\b'
      - 'result type \w+ can.{1,6}t be cast'
      - 'value cannot be converted to type \S+ without overflow'
  - name: no-gpu
    title: No usable GPU
    group: cuda
    patterns:
      - 'No CUDA GPUs are available|no CUDA-capable device'
      - 'cudaErrorNoDevice|CUDA_ERROR_NO_DEVICE|Failed to initialize NVML|cudaErrorInvalidDevice\b'
      - 'No devices were found|Unable to determine the device handle|fallen off the bus'
      - 'could not select device driver|nvidia-container-cli: .{0,40}error'
      - 'invalid device ordinal|AssertionError: Invalid device id'
      - 'CUDA-capable device\S* \S+ busy or unavailable'
      - 'Attempting to deserialize object on (?:a )?CUDA device'
  - name: kernel-launch
    title: Kernel launch refused
    group: cuda
    patterns:
      - 'cuda (?:runtime )?error[\W\d]{1,10}(?:at \S+ )?invalid (?:configuration )?argument'
      - 'cudaErrorInvalid(?:Value|Configuration)|CUDA_ERROR_INVALID_VALUE'
      - 'too many resources requested for launch'
  - name: other-cuda
    title: Other CUDA error
    group: cuda
    patterns:
      - 'CUDA (?:driver )?error: [a-z]|cuda runtime error ?\(\d+\)'
      - 'CUDA (?:runtime )?(?:error|failure):? \(?\d|CUDA error at \S+:\d|cudaError[A-Z]|CUDA_ERROR_[A-Z]|GPUassert: '
      - 'NVRM: Xid|\bXid \(PCI|\bcu(?:da[a-z]+|Init) (?:returned|failed with error) [1-9]|Cuda Runtime \('
      - '== cudaSuccess \(|CUDA_HOME environment variable is not set|unsupported GNU version'
      - 'nvcc: (?:command )?not found|No CMAKE_CUDA_COMPILER could be found'
      - 'error from cudaGetDeviceCount|\bNVMLError'
      - 'nvcc (?:fatal|error) +:|nvlink (?:fatal|error) +:|ptxas (?:\S+ line \d+; )?(?:fatal|error) +:'
      - 'CU(?:SOLVER|SPARSE|RAND)_STATUS_(?!SUCCESS)|cuFFT error'
      - 'Cannot re-initialize CUDA in forked subprocess'
  - name: mixed-precision
    title: Mixed precision
    patterns:
      - '(?:step|unscale_)\(\) has already been called'
      - 'No inf checks were recorded|Attempting to unscale FP16 gradients'
      - 'Minimum loss scale reached|are unsafe to autocast'
  - name: checkpoint
    title: Loading a checkpoint
    patterns:
      - 'Error\(s\) in loading state_dict|key\(s\) in state_dict'
      - 'PytorchStreamReader failed|Weights only load failed|invalid load key'
      - 'is a zip archive \(did you mean|kMaxSupportedFileFormatVersion'
  - name: dataloader
    title: DataLoader and workers
    patterns:
      - 'DataLoader worker \(pid|DataLoader timed out|in DataLoader worker process'
      - 't open shared file mapping|insufficient shared memory|received 0 items of ancdata'
      - 'default_collate: batch must contain|num_samples should be a positive integer'
  - name: distributed
    title: Distributed training
    patterns:
      - 'Error initializing torch\.distributed|process group has not been initialized'
      - 'torch\.distributed\.elastic\.[\w.]+:(?:failed|Error)|ChildFailedError'
      - 'failed \(exitcode: -?\d+\) local_rank'
      - 'Dist(?:Backend|Network|Store)Error|: Socket Timeout'
      - 'process \d+ terminated with (?:signal|exit code|the following error)'
  - name: torchscript
    title: TorchScript, tracing and export
    patterns:
      - 'TracerWarning:|TraceError:|TracingCheckError|torch\.jit\.frontend\.\w+Error'
      - 'Arguments for call are not valid|cannot statically infer the expected size'
      - 'is not supported on ScriptModules|to a TorchScript type|Tried to set an attribute: '
      - 'cannot be traced\. Only Tensors|cannot be used as a value'
      - 'ONNXRuntimeError|ONNX export failed|Exporting the operator .{1,60} to ONNX'
  - name: unsupported-operator
    title: Operator missing from a backend
    patterns:
      - 'with arguments from the \S+ backend'
      - 'is not currently implemented for the MPS device'
  - name: argument-type
    title: Not a tensor
    patterns:
      - 'must be Tensor, not \w'
      - 'received an invalid combination of arguments'
      - '(?:tuple|list|float|int|numpy\.ndarray)\S{1,6} object has no attribute \S{1,6}(?:backward|cuda|detach|dim|size|to)\b'
  - name: install
    title: Installing and importing
    patterns:
      - 'No matching distribution found for torch|satisfies the requirement torch'
      - 'No module named \S{0,6}torch|cannot import name \S+ from \S{0,6}torch'
      - 'Error loading \S+torch\S+ or one of its dependencies'
      - 'Failed to load image Python extension|libtorch\w*\.so: (?:cannot open|undefined symbol)'
  - name: internal-assert
    title: Internal assert
    patterns:
      - 'INTERNAL ASSERT FAILED'
