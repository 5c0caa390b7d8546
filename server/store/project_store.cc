#include "server/store/project_store.h"

#include "server/store/database.h"

namespace hack {

std::vector<std::string> ProjectStore::List() { return Snapshot(database_).All(&Row::Text, "list_projects"); }

}  // namespace hack
