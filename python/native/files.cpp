// Saving, loading and gathering a plan's arrays.
#include "wefft/files.hpp"

#include "python/native/native.hpp"

namespace wefft::python {
namespace {

template <class Void>
detail::Operand<Void> operand_at(const std::vector<Address>& addresses) {
  detail::Operand<Void> operand(nullptr);
  operand.blocks.resize(addresses.size());
  std::ranges::transform(addresses, operand.blocks.begin(), pointer_to<void>);
  return operand;
}

// An empty `kind` is an unknown one, whose letter is the string's terminator.
void save_blocks(const Plan& plan, const std::string& name, const std::vector<Address>& blocks,
                 const std::filesystem::path& file, const std::string& kind) {
  detail::save_array_of_kind(plan, name, operand_at<const void>(blocks), file, kind[0]);
}

void load_blocks(const Plan& plan, const std::string& name, const std::vector<Address>& blocks,
                 const std::filesystem::path& file, const std::string& kind) {
  detail::load_array_of_kind(plan, name, operand_at<void>(blocks), file, kind[0]);
}

std::vector<std::int64_t> gather_blocks(const Plan& plan, const std::string& name, const std::vector<Address>& blocks,
                                        int root, Address host) {
  return detail::gather_into(plan, name, operand_at<const void>(blocks), root,
                             [&](std::size_t /*bytes*/) { return pointer_to(host); });
}

}  // namespace

void define_files(nb::module_& module) {
  module.def("save_array", save_blocks, WithoutGil());
  module.def("load_array", load_blocks, WithoutGil());
  module.def("gather_array", gather_blocks, WithoutGil());
}

}  // namespace wefft::python
