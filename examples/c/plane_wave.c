// Transforms a plane wave, with one rank in each MPI process, and checks that its spectrum is one peak.
//
//   mpicc plane_wave.c $(pkg-config --cflags --libs wefft-mpi) -lm -o plane_wave
//   mpirun -n 2 ./plane_wave [auto|gpu|cpu]
//
// The values are made and checked on the host, so that this file needs no CUDA compiler. An application would give its
// own device pointers and stream to wefft_plan_execute.
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <wefft/wefft.h>

static const int64_t shape[3] = {8, 6, 10};
static const int64_t mode[3] = {1, -2, 3};

static void check(wefft_status status) {
  if (status == WEFFT_OK) return;
  fprintf(stderr, "%s\n", wefft_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

// This rank's block of one of the plan's arrays: on the device, and a copy on the host.
typedef struct {
  wefft_layout* layout;
  int64_t lower[3], extent[3], strides[3], bytes;
  wefft_array* device;
  void* host;
} Block;

static Block make_block(const wefft_plan* plan, const char* name) {
  Block block;
  check(wefft_layout_create(plan, name, WEFFT_OWN_RANK, &block.layout));
  check(wefft_layout_get_integers(block.layout, "lower", 3, block.lower));
  check(wefft_layout_get_integers(block.layout, "extent", 3, block.extent));
  check(wefft_layout_get_integers(block.layout, "strides", 3, block.strides));
  check(wefft_layout_get_integer(block.layout, "bytes", &block.bytes));
  check(wefft_array_create(plan, name, &block.device));
  check(wefft_pinned_allocate(block.bytes, &block.host));
  return block;
}

static void destroy_block(Block block) {
  check(wefft_pinned_free(block.host));
  wefft_array_destroy(block.device);
  wefft_layout_destroy(block.layout);
}

static void fill_with_wave(Block u) {
  double* values = u.host;
  for (int64_t i = 0; i < u.extent[0]; ++i) {
    for (int64_t j = 0; j < u.extent[1]; ++j) {
      for (int64_t k = 0; k < u.extent[2]; ++k) {
        const int64_t point[3] = {u.lower[0] + i, u.lower[1] + j, u.lower[2] + k};
        double turns = 0;
        for (int axis = 0; axis < 3; ++axis) turns += (double)(mode[axis] * point[axis]) / (double)shape[axis];
        values[i * u.strides[0] + j * u.strides[1] + k * u.strides[2]] = sin(2 * acos(-1) * turns);
      }
    }
  }
  check(wefft_array_copy_from_host(u.device, 0, u.host, u.bytes));
}

// A sine has the amplitude -i/2 at its mode. The half spectrum leaves out the mirror image.
static double squared_error(Block u_hat) {
  check(wefft_array_copy_to_host(u_hat.device, 0, u_hat.host, u_hat.bytes));
  int64_t wavenumbers[3][10];
  for (int axis = 0; axis < 3; ++axis) check(wefft_layout_get_wavenumbers(u_hat.layout, axis, 10, wavenumbers[axis]));
  const double complex* values = u_hat.host;
  double squares = 0;
  for (int64_t i = 0; i < u_hat.extent[0]; ++i) {
    for (int64_t j = 0; j < u_hat.extent[1]; ++j) {
      for (int64_t k = 0; k < u_hat.extent[2]; ++k) {
        const int is_peak =
            wavenumbers[0][i] == mode[0] && wavenumbers[1][j] == mode[1] && wavenumbers[2][k] == mode[2];
        const double complex value = values[i * u_hat.strides[0] + j * u_hat.strides[1] + k * u_hat.strides[2]];
        squares += pow(cabs(value - (is_peak ? -0.5 * I : 0)), 2);
      }
    }
  }
  return squares;
}

int main(int argc, char** argv) {
  int gpu;
  check(wefft_select_gpu(&gpu));
  MPI_Init(&argc, &argv);

  wefft_options* options;
  wefft_context* context;
  check(wefft_options_create(&options));
  check(wefft_options_set_text(options, "device", argc > 1 ? argv[1] : "auto"));
  check(wefft_context_create_mpi(MPI_COMM_WORLD, options, &context));
  wefft_options_destroy(options);

  wefft_problem* problem;
  wefft_plan* plan;
  check(wefft_problem_create(3, shape, &problem));
  check(wefft_problem_set_text(problem, "kind", "r2c"));
  check(wefft_problem_set_text(problem, "norm", "forward"));
  check(wefft_plan_create(context, problem, NULL, &plan));
  wefft_problem_destroy(problem);

  const Block u = make_block(plan, "input");
  const Block u_hat = make_block(plan, "output");
  fill_with_wave(u);
  check(wefft_plan_execute_arrays(plan, WEFFT_FORWARD, u.device, u_hat.device, 0, NULL));
  double squares = squared_error(u_hat);
  MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  const int is_right = sqrt(squares) < 1e-14;

  int64_t rank;
  const char* description;
  check(wefft_context_get_integer(context, "first_rank", &rank));
  check(wefft_context_get_text(context, "description", &description));
  if (rank == 0)
    printf("%s: the error is %.1e, which is %s\n", description, sqrt(squares), is_right ? "right" : "WRONG");

  destroy_block(u);
  destroy_block(u_hat);
  wefft_plan_destroy(plan);
  wefft_context_destroy(context);
  MPI_Finalize();
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
