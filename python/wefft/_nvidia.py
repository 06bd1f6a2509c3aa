"""NVRTC, cuFFT and NCCL as pip installs them, for wefft's extras or for PyTorch, JAX and CuPy."""

import importlib.util
from pathlib import Path

#: CUDA 12 has a folder for each library, and CUDA 13 one for all but NCCL.
_PACKAGES = ("cuda_nvrtc", "cufft", "cu13", "nccl")


def library_folders() -> list[str]:
    spec = importlib.util.find_spec("nvidia")
    roots = spec.submodule_search_locations or [] if spec else []
    return [str(folder) for root in roots for name in _PACKAGES if (folder := Path(root, name, "lib")).is_dir()]
