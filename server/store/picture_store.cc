#include "server/store/picture_store.h"
