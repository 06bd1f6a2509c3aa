// Contexts use only their own duplicate of the caller's communicator, and give it back.
#include <optional>

#include "tests/runtime/mpi/mpi_test.hpp"

namespace wefft::test {
namespace {

// Counts the live duplicates of a communicator, through an attribute that MPI copies and deletes with them.
class CountedCommunicator {
 public:
  CountedCommunicator() {
    const auto copied = [](MPI_Comm, int, void* live, void* value, void* copy, int* keep) {
      ++*static_cast<int*>(live);
      *static_cast<void**>(copy) = value;
      *keep = 1;
      return MPI_SUCCESS;
    };
    const auto deleted = [](MPI_Comm, int, void*, void* live) {
      --*static_cast<int*>(live);
      return MPI_SUCCESS;
    };
    MPI_Comm_dup(MPI_COMM_WORLD, &comm_);
    MPI_Comm_create_keyval(copied, deleted, &key_, &duplicates_);
    MPI_Comm_set_attr(comm_, key_, nullptr);
  }
  CountedCommunicator(const CountedCommunicator&) = delete;
  CountedCommunicator& operator=(const CountedCommunicator&) = delete;
  ~CountedCommunicator() {
    MPI_Comm_free(&comm_);
    MPI_Comm_free_keyval(&key_);
  }

  MPI_Comm get() const { return comm_; }
  int duplicates() const { return duplicates_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
  int key_ = MPI_KEYVAL_INVALID;
  int duplicates_ = 0;
};

class Communicators : public MpiTest {};
WEFFT_TEST_ON(kEachDevice, Communicators);

// The groups make different numbers of calls, so any collective on the world communicator would hang.
TEST_P(Communicators, TwoGroupsRunDifferentPlans) {
  const bool is_odd = rank() % 2 == 1;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, is_odd ? 1 : 0, /*key=*/-rank(), &group);
  const Context context = Context::mpi(group, GetParam().device);
  int rank_in_group = 0;
  MPI_Comm_rank(group, &rank_in_group);
  MPI_Comm_free(&group);
  EXPECT_EQ(context.first_rank(), rank_in_group);

  if (is_odd) {
    expect_right(context, small_slabs());
    return;
  }
  std::optional<Plan> first(std::in_place, context, small_slabs());
  Plan second(context, pencils());
  expect_right(context, *first, small_slabs());
  first.reset();
  expect_right(context, second, pencils());
}

TEST_P(Communicators, TheCallersMessagesAreLeftAlone) {
  int received = -1;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &pending);
  expect_right(world(), pencils());
  const int sent = 42;
  MPI_Send(&sent, 1, MPI_INT, (rank() + 1) % ranks(), 0, MPI_COMM_WORLD);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, sent);
}

TEST_P(Communicators, DoNotPileUp) {
  const CountedCommunicator parent;
  {
    const Context context = Context::mpi(parent.get(), GetParam().device);
    for (int number = 0; number < 20; ++number) {
      const Plan plan(context, pencils());
      EXPECT_EQ(parent.duplicates(), 1);
    }
  }
  EXPECT_EQ(parent.duplicates(), 0);
}

TEST_P(Communicators, TheNullOneIsRefused) {
  EXPECT_TRUE(throws<BadRequest>([] { Context::mpi<MPI_Comm>(MPI_COMM_NULL, GetParam().device); }));
}

}  // namespace
}  // namespace wefft::test
