hack_library(store
  SOURCES alias_store.cc columns.cc compact_row.cc connection.cc copy_store.cc database.cc dataset_store.cc decided_dataset.cc
          decision_store.cc detail_store.cc draft_store.cc expiry.cc feature_store.cc file.cc import_store.cc job_store.cc ledger.cc
          list_store.cc log_check.cc model_store.cc packs.cc page_sums.cc picture_store.cc project_store.cc
          review_store.cc screening_store.cc store.cc twins.cc upkeep.cc verify.cc
  PUBLIC hack_analysis hack_hub hack_scoring hack_training hack_wire
  PRIVATE hack_results absl::crc32c SQLiteCpp SQLite3::SQLite3 fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog ZLIB::ZLIB)
foreach(name aliases copies datasets decided_datasets decisions details drafts files imports jobs kept lists models pictures
             review schema_1 schema_2 screening settings sweep thumbnails verify)
  hack_embed(hack_store sql/${name}.sql)
endforeach()
