#include "tests/pretend/memory.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/FakeGuardImpl.h>

#include <array>
#include <cstring>
#include <memory>
#include <mutex>

#include "tests/pretend/card.h"

namespace hack::pretend {
namespace {

using Guard = c10::impl::FakeGuardImpl<c10::kCUDA>;
using Block = std::shared_ptr<c10::DataPtr>;

struct Account {
  std::mutex mutex;  // guards the rest
  std::int64_t limit = INT64_MAX;
  std::int64_t used = 0;
  std::int64_t recorded_peak = 0;
};

Account& AccountOf(int card) {
  static std::array<Account, kMostCards> accounts;
  return accounts.at(card);
}

// Counts against a card for as long as it lives.
class Allocation {
 public:
  Allocation(int card, std::int64_t bytes) : card_(card), bytes_(bytes) {
    Charge();
    block_ = std::make_shared<c10::DataPtr>(c10::GetCPUAllocator()->allocate(bytes + 1));
    std::memset(block_->get(), 0xFF, bytes);
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() {
    const std::scoped_lock lock(AccountOf(card_).mutex);
    AccountOf(card_).used -= bytes_;
  }

  const Block& block() const { return block_; }

 private:
  void Charge() const {
    Account& account = AccountOf(card_);
    const std::scoped_lock lock(account.mutex);
    TORCH_CHECK_WITH(
        OutOfMemoryError,
        account.used + bytes_ <= std::min(account.limit, TheSetup().memory - TheSetup().unseen_use),
        "CUDA out of memory. Tried to allocate ", bytes_, " bytes");
    account.used += bytes_;
    if (account.used <= account.recorded_peak + (4 << 20)) return;
    account.recorded_peak = account.used;
    Record("peak", card_, std::to_string(account.used));
  }

  int card_;
  std::int64_t bytes_;
  Block block_;
};

template <typename Value>
void Delete(void* context) {
  delete static_cast<Value*>(context);
}

class Allocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(std::size_t bytes) override {
    const int card = CurrentCard();
    Touch(card);
    auto* const allocation = new Allocation(card, static_cast<std::int64_t>(bytes));
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(allocation->block()->get()) | kDeviceBit;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return {reinterpret_cast<void*>(address),
            allocation,
            Delete<Allocation>,
            {c10::kCUDA, Guard::getDeviceIndex()}};
  }

  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    std::memcpy(OnHost(to), OnHost(from), bytes);
  }
};

C10_REGISTER_GUARD_IMPL(CUDA, Guard)

}  // namespace

int CurrentCard() { return Guard::getDeviceIndex(); }

c10::Allocator* CardAllocator() {
  static Allocator allocator;
  return &allocator;
}

void SetLimit(int card, std::int64_t bytes) {
  const std::scoped_lock lock(AccountOf(card).mutex);
  AccountOf(card).limit = bytes;
}

std::int64_t BytesInUse(int card) {
  const std::scoped_lock lock(AccountOf(card).mutex);
  return AccountOf(card).used;
}

at::Tensor HostView(const at::Tensor& tensor) {
  if (!tensor.defined() || !tensor.is_cuda()) return tensor;
  const Block& block = static_cast<const Allocation*>(tensor.storage().data_ptr().get_context())->block();
  c10::Storage storage(c10::Storage::use_byte_size_t(), tensor.storage().nbytes(),
                       c10::DataPtr(block->get(), new Block(block), Delete<Block>, c10::kCPU));
  at::Tensor view = at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), c10::DispatchKeySet(c10::DispatchKey::CPU), tensor.dtype());
  view.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides(),
                                                    tensor.storage_offset());
  return view;
}

}  // namespace hack::pretend
