// Transforms an array in the host's memory: on the first GPU if there is one, else on the CPU.
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <wefft/wefft.h>

static void check(wefft_status status) {
  if (status == WEFFT_OK) return;
  fprintf(stderr, "%s\n", wefft_last_error());
  exit(EXIT_FAILURE);
}

int main(void) {
  int gpu;
  wefft_context* context;
  check(wefft_select_gpu(&gpu));
  check(gpu >= 0 ? wefft_context_create_local(1, &gpu, NULL, &context) : wefft_context_create_cpu(1, NULL, &context));

  wefft_problem* problem;
  wefft_plan* plan;
  check(wefft_problem_create(2, (int64_t[]){2, 4}, &problem));
  check(wefft_problem_set_text(problem, "kind", "r2c"));
  check(wefft_plan_create_host(context, problem, NULL, &plan));

  const double u[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
  double complex u_hat[2][3];
  check(wefft_plan_execute(plan, WEFFT_FORWARD, u, u_hat, NULL));
  printf("Mode (0, 1) is %g%+gi\n", creal(u_hat[0][1]), cimag(u_hat[0][1]));

  wefft_plan_destroy(plan);
  wefft_problem_destroy(problem);
  wefft_context_destroy(context);
}
