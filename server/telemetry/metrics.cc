#include "server/telemetry/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <fstream>
#include <mutex>

#include "core/errors/error.h"

namespace hack {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;
using Counters = prometheus::Family<prometheus::Counter>;
using Histograms = prometheus::Family<prometheus::Histogram>;

Buckets TypicalityBuckets() { return {0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}; }

prometheus::Labels LabelsOf(const ResourceName& model) {
  return {{"project", model.project}, {"model", model.Short()}};
}

class Gauges final : public prometheus::Collectable {
 public:
  explicit Gauges(std::function<std::vector<Reading>()> read) : read_(std::move(read)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    std::vector<prometheus::MetricFamily> families;
    try {
      for (const Reading& reading : read_())
        families.push_back(
            {reading.name, reading.help, prometheus::MetricType::Gauge, {{.gauge = {reading.value}}}});
    } catch (const std::exception& error) {
      spdlog::error("cannot read the gauges: {}", error.what());  // the HTTP server would not catch it
    }
    return families;
  }

 private:
  std::function<std::vector<Reading>()> read_;
};

}  // namespace

struct Metrics::Families {
  Counters& AddCounters(const char* name, const char* help) const {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry);
  }
  Histograms& AddHistograms(const char* name, const char* help) const {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(*registry);
  }

  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  Counters& calls = AddCounters("hack_calls_total", "Calls that have ended");
  Histograms& call_seconds = AddHistograms("hack_call_seconds", "The time that calls took");
  Histograms& job_seconds = AddHistograms("hack_job_seconds", "The time that jobs ran for");
  prometheus::Histogram& batch_images = AddHistograms("hack_batch_images", "Images that were scored together")
                                            .Add({}, Buckets{1, 2, 4, 8, 16, 32, 64, 128, 256});
  std::mutex mutex;  // keeps a model's members of the two below from being removed in use
  Histograms& typicality =
      AddHistograms("hack_typicality", "Of scored images; even from 0 to 1 until they drift");
  Counters& outliers = AddCounters("hack_outliers_total", "Scored images past their class's threshold");
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}

Metrics::~Metrics() = default;

void Metrics::CountCall(const std::string& method, const std::string& code, double seconds) {
  static const Buckets buckets{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60};
  families_->calls.Add({{"method", method}, {"code", code}}).Increment();
  families_->call_seconds.Add({{"method", method}}, buckets).Observe(seconds);
}

void Metrics::CountJob(const std::string& outcome, double seconds) {
  families_->job_seconds.Add({{"outcome", outcome}}, Buckets{10, 60, 300, 1800, 7200, 28'800})
      .Observe(seconds);
}

void Metrics::CountScores(const ResourceName& model, std::span<const double> typicalities, int outliers) {
  families_->batch_images.Observe(static_cast<double>(typicalities.size()));
  const prometheus::Labels labels = LabelsOf(model);
  const std::scoped_lock lock(families_->mutex);
  prometheus::Histogram& histogram = families_->typicality.Add(labels, TypicalityBuckets());
  for (const double typicality : typicalities) histogram.Observe(typicality);
  families_->outliers.Add(labels).Increment(outliers);
}

void Metrics::Forget(const ResourceName& model) {
  const std::scoped_lock lock(families_->mutex);
  families_->typicality.Remove(&families_->typicality.Add(LabelsOf(model), TypicalityBuckets()));
  families_->outliers.Remove(&families_->outliers.Add(LabelsOf(model)));
}

struct Metrics::Endpoint::Server {
  Server(const std::string& address, std::function<std::vector<Reading>()> read)
      : gauges(std::make_shared<Gauges>(std::move(read))), exposer(address) {}

  std::shared_ptr<prometheus::Collectable> gauges;
  prometheus::Exposer exposer;
};

Metrics::Endpoint::Endpoint(const Metrics& metrics, const std::string& address,
                            std::function<std::vector<Reading>()> read) {
  try {
    server_ = std::make_unique<Server>(address, std::move(read));
  } catch (const std::runtime_error&) {
    throw Error(
        ErrorCode::kConflict,
        "cannot serve metrics on " + address +
            ": it is in use, or not an address of this machine; choose another with --metrics-listen");
  }
  server_->exposer.RegisterCollectable(metrics.families_->registry);
  server_->exposer.RegisterCollectable(server_->gauges);
}

Metrics::Endpoint::~Endpoint() = default;

int Metrics::Endpoint::port() const { return server_->exposer.GetListeningPorts().at(0); }

double ResidentBytes() {
  double virtual_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace hack
