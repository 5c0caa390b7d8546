// What ./run lint precompiles for the sources in client/, proto/ and server/.

#include <bits/stdc++.h>
#include <fmt/format.h>
#include <grpcpp/grpcpp.h>

#include "hack/v1/daemon_service.grpc.pb.h"
