from pathlib import Path

from spack.package import depends_on, license, resource, variant, version

from spack_repo.builtin.build_systems.cmake import CMakePackage


class Wefft(CMakePackage):  # type: ignore[misc]
    """A plan compiler for distributed FFTs on NVIDIA GPUs, for C++, C and Fortran."""

    # Spack builds the checkout that holds this file.
    git = Path(__file__).resolve().parents[4].as_uri()

    license("BSD-3-Clause")
    version("main", branch="main")

    # Kernels are compiled at run time, so the build needs no cuda_arch.
    variant("cuda", default=True, description="Build the GPU back end")
    variant("nccl", default=True, when="+cuda", description="Use NCCL between processes")
    variant("mpi", default=True, description="Build wefft::mpi")
    variant("cpu", default=True, description="Build the CPU back end, for machines without a GPU")
    variant("operators", default=False, description="Build wefft-extract, for operators in C++ sources")

    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("fmt@9: +pic")
    depends_on("nlohmann-json@3.10:")
    depends_on("cli11@2")
    depends_on("cuda@12.4:13", when="+cuda")
    depends_on("nccl@2.18:", when="+nccl")
    depends_on("mpi@3:", when="+mpi")
    depends_on("boost@1.69: +context", when="+cpu")
    depends_on("llvm@16:19 +clang +llvm_dylib", when="+operators")
    # Spack has no package for kissfft, of which wefft needs one header.
    resource(name="kissfft", git="https://github.com/mborgerding/kissfft.git", tag="131.1.0", when="+cpu")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define_from_variant("WEFFT_CUDA", "cuda"),
            self.define_from_variant("WEFFT_MPI", "mpi"),
            self.define_from_variant("WEFFT_CLANG", "operators"),
            self.define("WEFFT_PYTHON", False),
            self.define("WEFFT_TESTS", False),
            self.define("WEFFT_UNIT_FILES", 10),
        ]
        if self.spec.satisfies("+cuda"):
            arguments.append(self.define("CUDAToolkit_ROOT", self.spec["cuda"].prefix))
        if self.spec.satisfies("+nccl"):
            arguments.append(self.define("NCCL_ROOT", self.spec["nccl"].prefix))
        if self.spec.satisfies("+cpu"):
            arguments.append(self.define("KISSFFT_INCLUDE_DIR", self.stage.source_path))
        return arguments
