#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include "core/errors/error.h"
#include "server/access/secret_file.h"
#include "server/executors/cluster.h"
#include "server/executors/kubernetes_api.h"
#include "server/worker/child_process.h"
#include "server/worker/contract.h"

namespace hack {
namespace {

using Json = nlohmann::json;

constexpr const char* kJobsPath = "apis/batch/v1/jobs";
constexpr const char* kPodsPath = "api/v1/pods";
constexpr const char* kJobSkeleton =
#include "executors/kubernetes_job.json.inc"
    ;

// Kubernetes leaves out what is empty.
Json At(const Json& object, const char* path) { return object.value(Json::json_pointer(path), Json()); }
std::string TextAt(const Json& object, const char* path) {
  return object.value(Json::json_pointer(path), "");
}

Json ReadPod(const std::filesystem::path& file) {
  Json pod = Json::parse(ReadSecret(file), nullptr, /*allow_exceptions=*/false);
  if (pod.is_object() && At(pod, "/spec/containers/0/image").is_string()) return pod;
  throw Error(ErrorCode::kInvalid, file.string() +
                                       R"( is not a pod template in JSON, such as )"
                                       R"({"spec": {"containers": [{"name": "worker", "image": "hack"}]}})");
}

Json Condition(const Json& object, std::string_view type, std::string_view status) {
  for (const Json& condition : At(object, "/status/conditions")) {
    if (TextAt(condition, "/type") == type && TextAt(condition, "/status") == status) return condition;
  }
  return {};
}

// Of a condition, a container's state, a pod's status or an event.
std::string ReasonIn(const Json& source) {
  if (!source.is_object()) return "";
  const std::string message(absl::StripAsciiWhitespace(TextAt(source, "/message")));
  return TextAt(source, "/reason") + (message.empty() ? "" : ": " + message.substr(message.rfind('\n') + 1));
}

int IndexOf(const Json& pod) {
  int index = 0;
  return absl::SimpleAtoi(TextAt(pod, "/metadata/annotations/batch.kubernetes.io~1job-completion-index"),
                          &index)
             ? index
             : -1;
}

std::string WhyPending(const Json& pod) {
  std::string cause = ReasonIn(At(pod, "/status/containerStatuses/0/state/waiting"));
  if (cause.empty()) cause = ReasonIn(Condition(pod, "PodScheduled", "False"));
  return fmt::format("pod {} is Pending{}", TextAt(pod, "/metadata/name"),
                     cause.empty() ? "" : " (" + cause + ")");
}

std::string WhyFailed(const Json& pod) {
  const Json end = At(pod, "/status/containerStatuses/0/state/terminated");
  std::string cause = ReasonIn(At(pod, "/status"));
  if (cause.empty() && end.is_object()) {
    cause = TextAt(end, "/reason") == "OOMKilled"
                ? "OOMKilled; raise hackd --worker-memory"
                : CauseOfDeath(W_EXITCODE(end.value("exitCode", 1), 0)) + "; " + ReasonIn(end);
  }
  return fmt::format("pod {} failed ({})", TextAt(pod, "/metadata/name"), cause);
}

class Kubernetes final : public Cluster {
 public:
  explicit Kubernetes(const KubernetesOptions& options)
      : pod_(ReadPod(options.pod)), api_(options.api, options.account), gpu_(options.gpu) {}

  std::string Title() const override { return "Kubernetes Job"; }

  // The Job owns its Secret, so the daemon need not be allowed to read or delete any.
  void Submit(const Batch& batch) override {
    Json job = Json::parse(kJobSkeleton);
    job["metadata"]["name"] = batch.name;
    job["spec"].update(
        {{"completions", batch.count}, {"parallelism", batch.count}, {"template", PodFor(batch)}});
    job["spec"]["podFailurePolicy"]["rules"].push_back(
        {{"action", "FailJob"}, {"onExitCodes", {{"operator", "In"}, {"values", {kWorkerLostDaemon}}}}});
    const Json owner{{"apiVersion", "batch/v1"},
                     {"kind", "Job"},
                     {"name", batch.name},
                     {"uid", At(api_.Create(kJobsPath, job), "/metadata/uid")}};
    api_.Create("api/v1/secrets",
                {{"metadata", {{"name", batch.name}, {"ownerReferences", Json::array({owner})}}},
                 {"immutable", true},
                 {"stringData",
                  {{kWorkerTokenVariable, batch.token}, {kWorkerCertificateVariable, batch.certificate}}}});
  }

  BatchState Poll(const std::string& name) override {
    const Json job = api_.Get(kJobsPath, name);
    if (job.is_null() || !Condition(job, "Complete", "True").is_null()) return {.is_over = true};
    BatchState state;
    std::string last_death;
    std::string last_time;
    for (const Json& pod : PodsOf(name)) {
      const std::string phase = TextAt(pod, "/status/phase");
      // On a lost node a pod keeps its phase, and never finishes terminating. Only its silence tells.
      const bool is_terminating = !At(pod, "/metadata/deletionTimestamp").is_null();
      if (phase == "Running" || phase == "Unknown" || (phase == "Pending" && is_terminating))
        state.running.insert(IndexOf(pod));
      if (phase == "Succeeded") state.ended.insert(IndexOf(pod));
      if (phase == "Pending" && state.waiting.empty()) state.waiting = WhyPending(pod);
      if (const std::string time = TextAt(pod, "/metadata/creationTimestamp");
          phase == "Failed" && time >= last_time) {
        last_time = time;
        last_death = WhyFailed(pod);
      }
    }
    // A Job is Failed only once all of its pods have ended, which one on a lost node never does.
    for (const char* type : {"Failed", "FailureTarget"}) {
      const Json end = Condition(job, type, "True");
      if (end.is_null()) continue;
      // The one rule that fails a Job is for workers that have given up on the daemon.
      if (TextAt(end, "/reason") == "PodFailurePolicy")
        return {.is_over = true, .ending = "since a worker gave up waiting for the daemon"};
      return {.failure = fmt::format("Kubernetes Job {} failed ({}){}", name, ReasonIn(end),
                                     last_death.empty() ? "" : "; " + last_death)};
    }
    if (state.running.empty() && state.waiting.empty())
      state.waiting = last_death.empty() ? WhyNoPod(job) : last_death;
    return state;
  }

  void End(const std::string& name, int index) override {
    for (const Json& pod : PodsOf(name)) {
      if (IndexOf(pod) == index) api_.Delete(kPodsPath, TextAt(pod, "/metadata/name"));
    }
  }

  void Remove(const std::string& name) override { api_.Delete(kJobsPath, name); }

 private:
  Json PodsOf(const std::string& name) const {
    return api_.List(kPodsPath, "labelSelector=batch.kubernetes.io/job-name%3D" + name);
  }

  Json PodFor(const Batch& batch) const {
    Json pod = pod_;
    pod["spec"]["restartPolicy"] = "Never";
    Json& container = pod["spec"]["containers"][0];
    container["args"] = batch.arguments;
    container["args"].push_back("--index=$(JOB_COMPLETION_INDEX)");
    container["envFrom"].push_back({{"secretRef", {{"name", batch.name}}}});
    container["terminationMessagePolicy"] = "FallbackToLogsOnError";
    Json& resources = container["resources"];
    resources["requests"]["cpu"] = std::to_string(batch.cores);
    for (const char* bound : {"requests", "limits"})
      resources[bound]["memory"] = fmt::format("{}Mi", batch.memory >> 20);
    if (batch.has_gpu) resources["limits"][gpu_] = "1";
    return pod;
  }

  // A quota or an admission rule that refuses pods shows only in events.
  std::string WhyNoPod(const Json& job) const {
    const std::string name = TextAt(job, "/metadata/name");
    if (At(job, "/spec/suspend") == true) return fmt::format("Job {} is suspended", name);
    const Json events =
        api_.List("api/v1/events", "fieldSelector=type%3DWarning,involvedObject.name%3D" + name);
    return events.empty() ? "" : fmt::format("Job {} lacks pods ({})", name, ReasonIn(events.back()));
  }

  Json pod_;
  KubernetesApi api_;
  std::string gpu_;
};

}  // namespace

std::unique_ptr<Cluster> MakeKubernetes(const KubernetesOptions& options) {
  return std::make_unique<Kubernetes>(options);
}

}  // namespace hack
