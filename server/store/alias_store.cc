#include "server/store/alias_store.h"
