#include "job/run.hpp"

#include <kopix/error.hpp>

#include "common/failure.hpp"
#include "job/legs/relay.hpp"

namespace kopix::job {

std::string run(const Job& job, const Resources& resources, Sink* output) try {
  return run_legs(job, resources, output);
} catch (const Error& error) {
  fail(job.input.path, error.reason());
}

}  // namespace kopix::job
