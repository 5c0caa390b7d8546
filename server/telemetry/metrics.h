#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "proto/wire/resource_name.h"

namespace hack {

// A gauge's value at one moment.
struct Reading {
  std::string name;
  std::string help;
  double value = 0;
};

// What Prometheus is told; docs/operations.md lists it. Thread-safe.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void CountCall(const std::string& method, const std::string& code, double seconds);
  void CountJob(const std::string& outcome, double seconds);
  // One batch through a model.
  void CountScores(const ResourceName& model, std::span<const double> typicalities, int outliers);
  void Forget(const ResourceName& model);

  class Endpoint;

 private:
  struct Families;

  std::unique_ptr<Families> families_;
};

// Serves /metrics over HTTP while it lives.
class Metrics::Endpoint {
 public:
  // `address` is HOST:PORT, and `read` is called at each scrape. Throws Error if the port cannot be had.
  Endpoint(const Metrics& metrics, const std::string& address, std::function<std::vector<Reading>()> read);
  ~Endpoint();

  int port() const;

 private:
  struct Server;

  std::unique_ptr<Server> server_;
};

// Of this process.
double ResidentBytes();

}  // namespace hack
