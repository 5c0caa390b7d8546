version: v2
lint:
  use:
    - STANDARD
  ignore:
    - grpc # gRPC's own health protocol, whose names are fixed
breaking:
  use:
    - FILE
  ignore:
    - hack/worker # a worker and its daemon are always one build
