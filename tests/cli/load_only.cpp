// Loads and runs a plan file on two ranks of a GPU, and then prints what the process has mapped.
#include <fstream>
#include <iostream>
#include <wefft/wefft.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) throw wefft::BadRequest("usage: load_only FILE");
  const wefft::Context context = wefft::Context::local({0, 0});
  wefft::Plan plan = wefft::Plan::load(context, argv[1]);
  auto input = plan.make_input<std::byte>();
  auto output = plan.make_output<std::byte>();
  plan.forward(input, output);
  plan.backward(output, input);
  context.synchronize();
  std::cout << std::ifstream("/proc/self/maps").rdbuf();
  return 0;
} catch (const wefft::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
