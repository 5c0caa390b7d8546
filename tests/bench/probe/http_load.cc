#include <curl/curl.h>

#include <memory>
#include <vector>

#include "tests/bench/probe/load.h"
#include "tests/bench/probe/probe.h"

namespace hack {
namespace {

struct Poster {
  explicit Poster(const std::string& url) {
    curl_write_callback discard = [](char*, std::size_t, std::size_t count, void*) { return count; };
    curl_easy_setopt(handle.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(handle.get(), CURLOPT_NOPROXY, "*");
    curl_easy_setopt(handle.get(), CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle.get(), CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(handle.get(), CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(handle.get(), CURLOPT_PRIVATE, this);
  }

  void Post(const std::string& file, CURLM* calls) {
    started = std::chrono::steady_clock::now();
    curl_easy_setopt(handle.get(), CURLOPT_POSTFIELDSIZE, static_cast<long>(file.size()));
    curl_easy_setopt(handle.get(), CURLOPT_POSTFIELDS, file.data());
    curl_multi_add_handle(calls, handle.get());
  }

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle{curl_easy_init(), curl_easy_cleanup};
  std::chrono::steady_clock::time_point started;
};

}  // namespace

// One thread drives them all, as for gRPC.
void TimePosts(const std::string& url, const std::string& folder, int clients) {
  const std::vector<std::string> files = FilesIn(folder);
  const std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> calls(curl_multi_init(), curl_multi_cleanup);
  std::vector<std::unique_ptr<Poster>> posters(clients);
  std::size_t sent = 0;
  for (std::unique_ptr<Poster>& poster : posters) {
    poster = std::make_unique<Poster>(url);
    poster->Post(files.at(sent++ % files.size()), calls.get());
  }
  CallTimes times;
  for (int unused = 0; clients > 0;) {
    curl_multi_poll(calls.get(), nullptr, 0, 1000, nullptr);
    curl_multi_perform(calls.get(), &unused);
    while (const CURLMsg* const ended = curl_multi_info_read(calls.get(), &unused)) {
      if (ended->data.result != CURLE_OK) throw std::runtime_error(curl_easy_strerror(ended->data.result));
      Poster* poster = nullptr;
      curl_easy_getinfo(ended->easy_handle, CURLINFO_PRIVATE, &poster);
      curl_multi_remove_handle(calls.get(), poster->handle.get());
      if (times.Add(poster->started)) {
        poster->Post(files[sent++ % files.size()], calls.get());
      } else {
        --clients;
      }
    }
  }
  times.Print();
}

}  // namespace hack
