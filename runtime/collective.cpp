#include "runtime/collective.hpp"

#include <system_error>

#include "planner/fail.hpp"

namespace wefft {
namespace {

class LoneCommunicator : public detail::Communicator {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  std::int64_t minimum(std::int64_t value) override { return value; }
  void broadcast(std::span<std::byte> /*data*/, int /*root*/) override {}
  void exchange(std::span<const detail::Transfer> sends, std::span<const detail::Transfer> receives) override {
    if (!sends.empty() || !receives.empty()) fail<InternalError>("a lone process has messages for others");
  }
};

// The first letter stands for the error's type. Empty if there is none.
std::string outcome_of(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const BadRequest& error) {
    return std::string("B") + error.what();
  } catch (const Unsupported& error) {
    return std::string("U") + error.what();
  } catch (const DeviceError& error) {
    return std::string("D") + error.what();
  } catch (const std::system_error& error) {
    return std::string("D") + error.what();
  } catch (const std::bad_alloc&) {
    return "Dthe host is out of memory";
  } catch (const std::exception& error) {
    return std::string("I") + error.what();
  }
}

}  // namespace

std::unique_ptr<detail::Communicator> make_lone_communicator() { return std::make_unique<LoneCommunicator>(); }

void broadcast(detail::Communicator& communicator, std::string& text, int root) {
  std::uint64_t size = text.size();
  communicator.broadcast(std::as_writable_bytes(std::span(&size, 1)), root);
  text.resize(size);
  communicator.broadcast(std::as_writable_bytes(std::span(text)), root);
}

void together(detail::Communicator& communicator, const std::function<void()>& work) {
  std::string outcome = outcome_of(work);
  const auto culprit =
      static_cast<int>(communicator.minimum(outcome.empty() ? communicator.size() : communicator.rank()));
  if (culprit == communicator.size()) return;
  const bool everywhere = communicator.minimum(outcome.empty() ? 0 : 1) == 1;
  broadcast(communicator, outcome, culprit);
  const std::string message = (everywhere ? "" : fmt::format("on rank {}: ", culprit)) + outcome.substr(1);
  switch (outcome.front()) {
    case 'B': throw BadRequest(message);
    case 'U': throw Unsupported(message);
    case 'D': throw DeviceError(message);
    default: throw InternalError(message);
  }
}

}  // namespace wefft
