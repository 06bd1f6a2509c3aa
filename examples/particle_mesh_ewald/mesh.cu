#include <stdexcept>

#include "mesh.hpp"

namespace {

constexpr int kThreads = 64;

__global__ void for_each_atom(Mesh mesh, Task task) {
  const int number = blockIdx.x * kThreads + threadIdx.x;
  if (number < mesh.count) task == Task::spread ? mesh.spread(number) : mesh.gather(number);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

// The atoms live on the host here. A real code would keep them on the GPU.
void run_on_gpu(const Mesh& mesh, Task task, int gpu) {
  if (mesh.count == 0) return;
  const std::size_t bytes = mesh.count * sizeof(Atom);
  Mesh on_gpu = mesh;
  check(cudaSetDevice(gpu));
  check(cudaMalloc(&on_gpu.atoms, bytes));
  check(cudaMemcpy(on_gpu.atoms, mesh.atoms, bytes, cudaMemcpyHostToDevice));
  for_each_atom<<<(mesh.count + kThreads - 1) / kThreads, kThreads>>>(on_gpu, task);
  check(cudaGetLastError());
  check(cudaMemcpy(mesh.atoms, on_gpu.atoms, bytes, cudaMemcpyDeviceToHost));
  check(cudaFree(on_gpu.atoms));
}
