#include "server/store/decision_store.h"
