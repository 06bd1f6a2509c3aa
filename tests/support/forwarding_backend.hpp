// The CPU back end, as a base for those with one fault.
#pragma once

#include "runtime/backend/backend.hpp"

namespace wefft::test {

class ForwardingBackend : public wefft::Backend {
 public:
  explicit ForwardingBackend(Team& team) : real_(make_cpu_backend(team)) {}

  Gpu gpu() const override { return real_->gpu(); }
  std::string name() const override { return real_->name(); }
  std::unique_ptr<Compiler> compiler(int local) const override { return real_->compiler(local); }
  Memory allocate(int local, std::size_t bytes) override { return real_->allocate(local, bytes); }
  void copy(int local, void* to, const void* from, std::size_t bytes) override { real_->copy(local, to, from, bytes); }
  void synchronize(const std::function<void()>& poll) override { real_->synchronize(poll); }
  SharedMemory allocate_shared(std::size_t bytes) override { return real_->allocate_shared(bytes); }
  Memory map_shared(const std::string& handle) override { return real_->map_shared(handle); }
  Memory allocate_pinned(std::size_t bytes) override { return real_->allocate_pinned(bytes); }
  std::unique_ptr<Copy> make_copy(CopyWay way) override { return real_->make_copy(way); }
  std::unique_ptr<Executable> prepare(const std::vector<Program>& programs) override {
    return real_->prepare(programs);
  }

 private:
  std::unique_ptr<wefft::Backend> real_;
};

}  // namespace wefft::test
