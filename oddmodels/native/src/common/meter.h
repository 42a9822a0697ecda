// How native code is paused and stopped. It keeps no clock, so that its results repeat.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <utility>

namespace oddmodels {

// Python's `Spend`: it is told the work since its last call. It may block, and it throws to stop.
using Spend = std::function<void(std::int64_t)>;

// Counts work in units of about a nanosecond, and reports it at intervals.
class Meter {
  public:
    // Reports go to `spend` while this lives. A meter has one listener at a time, so code that
    // is called from its own report is refused.
    class Listening {
      public:
        Listening(Meter& meter, Spend spend) : meter_(meter) {
            if (meter.spend_) {
                throw std::logic_error("A search was entered from its own callback.");
            }
            meter.spend_ = std::move(spend);
        }
        Listening(const Listening&) = delete;
        Listening& operator=(const Listening&) = delete;
        ~Listening() { meter_.spend_ = nullptr; }

      private:
        Meter& meter_;
    };

    explicit Meter(std::int64_t interval) : interval_(interval) {}

    [[nodiscard]] std::int64_t work() const { return work_; }

    // Count work at a place where the computation must not be stopped.
    void count(std::int64_t work) { work_ += work; }

    // Count work, and report if it is time. Whatever `spend` throws passes through the caller.
    void charge(std::int64_t work) {
        work_ += work;
        if (work_ >= reported_ + interval_) [[unlikely]] {
            report();
        }
    }

    void report() { spend_(work_ - std::exchange(reported_, work_)); }

  private:
    Spend spend_;
    std::int64_t interval_, work_ = 0, reported_ = 0;
};

} // namespace oddmodels
