#include "runtime/team/team.hpp"

#include <algorithm>
#include <array>
#include <system_error>

#include "planner/base/fail.hpp"
#include "planner/base/geometry.hpp"
#include "runtime/team/detached.hpp"

namespace wefft {
namespace {

constexpr std::string_view kForAll = "for the other ranks to make the same context, workspace, plan or checked call";

// Returns the error's message after a letter that stands for its type, or an empty string if there is no error.
std::string outcome_of(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const BadRequest& error) {
    return std::string("B") + error.what();
  } catch (const OverLimit& error) {
    return std::string("L") + error.what();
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

// Freeing MPI's communicator is collective, which it cannot be after a failure.
void abandon(std::unique_ptr<detail::Communicator> communicator) {
  if (communicator && communicator->name() == "MPI") keep_forever(std::move(communicator));
}

}  // namespace

Team::Team(std::unique_ptr<detail::Communicator> communicator, const ContextOptions& options)
    : communicator_(std::move(communicator)),
      rank_(communicator_ ? communicator_->rank() : 0),
      size_(communicator_ ? communicator_->size() : 1),
      watchdog_(rank_, options, size_ == 1) {
  if (!(options.timeout.count() > 0)) {
    fail<BadRequest>("the time-out is {} s; it must be above 0", options.timeout.count());
  }
  if (!communicator_) return;
  try {
    finish([&] { return communicator_->open(); }, nullptr, kForAll);
  } catch (const LinkError&) {
    abandon(std::move(communicator_));
    throw;
  }
}

Team::~Team() {
  if (communicator_) communicator_->before_end({});
  if (watchdog_.has_failed()) abandon(std::move(communicator_));
}

void Team::finish(const Start& start, const std::shared_ptr<void>& buffer, std::string_view wait) {
  watchdog_.check();
  const auto since = Watchdog::Clock::now();
  try {
    const std::unique_ptr<detail::Request> request = start();
    while (!request->is_done()) watchdog_.keep_waiting(since, [&] { return std::string(wait); });
  } catch (const LinkError& error) {
    keep_forever(buffer);
    watchdog_.give_up(fmt::format("lost its link: {}", error.what()));
  }
}

void Team::finish_with_all(const Start& start, const std::shared_ptr<void>& buffer) {
  watchdog_.calls().add(kNoPlan, Part::whole, CallLog::Waiter::host);
  finish(start, buffer, kForAll);
}

std::int64_t Team::minimum(std::int64_t value) {
  if (!communicator_) return value;
  const auto buffer = std::make_shared<std::int64_t>(value);
  finish_with_all([&] { return communicator_->minimum(*buffer); }, buffer);
  return *buffer;
}

std::vector<std::int64_t> Team::gather(std::int64_t value) {
  const auto buffer = std::make_shared<std::vector<std::int64_t>>(size_, value);
  if (communicator_) finish_with_all([&] { return communicator_->gather(*buffer); }, buffer);
  return std::move(*buffer);
}

void Team::broadcast(std::string& text, int root) {
  if (!communicator_) return;
  const auto size = std::make_shared<std::uint64_t>(text.size());
  finish_with_all([&] { return communicator_->broadcast(std::as_writable_bytes(std::span(size.get(), 1)), root); },
                  size);
  const auto buffer = std::make_shared<std::string>(std::move(text));
  buffer->resize(*size);
  for (std::span rest = std::as_writable_bytes(std::span(*buffer)); !rest.empty();) {
    const std::span part = rest.first(std::min(rest.size(), detail::Communicator::kMostBytes));
    finish_with_all([&] { return communicator_->broadcast(part, root); }, buffer);
    rest = rest.subspan(part.size());
  }
  text = std::move(*buffer);
}

std::string Team::text_from(int root, const std::function<std::string()>& make) {
  std::string text;
  together([&] { text = rank_ == root ? make() : ""; });
  broadcast(text, root);
  return text;
}

std::vector<std::string> Team::gather_texts(std::string text) {
  std::vector<std::string> texts(size_);
  texts[rank_] = std::move(text);
  for (int root = 0; root < size_; ++root) broadcast(texts[root], root);
  return texts;
}

std::string Team::first_text(std::string text) {
  const auto first = static_cast<int>(minimum(text.empty() ? size_ : rank_));
  if (first < size_) broadcast(text, first);
  return text;
}

std::vector<std::string> Team::share(const std::vector<int>& members, const std::string& text) {
  const auto texts = std::make_shared<std::vector<std::string>>(members.size(), text);
  const auto own = std::find(members.begin(), members.end(), rank_) - members.begin();
  std::vector<std::pair<int, std::unique_ptr<detail::Request>>> requests;
  for (int index = 0; index < count(members); ++index) {
    if (index == own) continue;
    const auto transfer = [&](std::string& buffer) {
      return detail::Transfer{members[index], reinterpret_cast<std::byte*>(buffer.data()), buffer.size()};
    };
    std::array pair{communicator_->receive(transfer((*texts)[index])), communicator_->send(transfer((*texts)[own]))};
    for (auto& request : pair) {
      request->start();
      requests.emplace_back(members[index], std::move(request));
    }
  }
  for (auto& request : requests) {
    finish([&] { return std::move(request.second); }, texts, fmt::format("for rank {} to connect", request.first));
  }
  return std::move(*texts);
}

Memory Team::share_memory(const Groups& groups, std::size_t bytes) {
  const std::vector<int> members = groups.members(rank_, size_);
  SharedMemory shared{{}, std::string(kHandleBytes, '\0')};
  together([&] {
    if (rank_ == members.front()) shared = allocate_shared_on_host(bytes);
  });
  const std::string handle = share(members, shared.handle).front();
  together([&] {
    if (rank_ != members.front()) shared.memory = map_shared_on_host(handle);
  });
  return shared.memory;
}

void Team::together(const std::function<void()>& work) {
  watchdog_.check();
  std::string outcome = outcome_of(work);
  int culprit = 0;
  try {
    culprit = static_cast<int>(minimum(outcome.empty() ? size_ : rank_));
  } catch (const LinkError& error) {
    if (outcome.empty() || outcome.substr(1) == error.what()) throw;
    fail<LinkError>("{}. Before that, on this rank: {}", error.what(), outcome.substr(1));
  }
  if (culprit == size_) return;
  const bool everywhere = all(!outcome.empty());
  broadcast(outcome, culprit);
  const std::string message = (everywhere ? "" : fmt::format("on rank {}: ", culprit)) + outcome.substr(1);
  switch (outcome.front()) {
    case 'B': throw BadRequest(message);
    case 'L': throw OverLimit(message);
    case 'U': throw Unsupported(message);
    case 'D': throw DeviceError(message);
    default: throw InternalError(message);
  }
}

std::string Team::attempt(std::chrono::seconds limit, std::function<void()> call) {
  constexpr std::chrono::milliseconds kPollPeriod{10};
  enum State { failed, running, done };
  std::future<std::string> outcome = run_detached([call = std::move(call)] { return outcome_of(call); });
  const auto deadline = Watchdog::Clock::now() + limit;
  std::string error;
  State own = running;
  // A rank that fails often leaves the others stuck, so none waits for its own call once any has failed.
  do {
    if (own == running && outcome.wait_for(kPollPeriod) == std::future_status::ready) {
      error = outcome.get();
      own = error.empty() ? done : failed;
      error.erase(0, 1);
    } else if (own == running && Watchdog::Clock::now() > deadline) {
      error = fmt::format("there was no answer within {} s", limit.count());
      own = failed;
    }
    watchdog_.check_interrupt([] { return "for a link to answer"; });
  } while (minimum(own) == running);
  return first_text(error.empty() ? "" : fmt::format("on rank {}, {}", rank_, error));
}

void Team::require_same(const std::string& text, std::string_view remedy) {
  if (size_ == 1) return;
  std::string first = text;
  broadcast(first);
  together([&] {
    if (text != first)
      fail<BadRequest>("the ranks disagree: this one {:.2000} and rank 0 {:.2000}; {}", text, first, remedy);
  });
}

}  // namespace wefft
