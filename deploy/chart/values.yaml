# No image is published: build the Dockerfile, and push it where your cluster can pull it.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: [] # such as [{name: registry}]

# Secrets that you make, from the files of `hackd init`.
tlsSecret: hack-tls # tls.crt and tls.key
tokensSecret: hack-tokens # tokens.jsonl

gpuResource: nvidia.com/gpu

podAnnotations: {}

# A volume claim that is mounted read-only at /shared, in the daemon and the scoring replicas.
sharedClaim: ""
# Pretrained weights, such as /shared/weights. Without it they are downloaded.
weightsDir: ""
# For those pods too, such as HTTPS_PROXY.
env: {}
# A Secret whose key `token` becomes HF_TOKEN.
hubTokenSecret: ""

# Leave the pods' user and group to the cluster. Unless it is true or false, this is done on OpenShift.
assignedUser: null

service:
  type: ClusterIP
  port: 50051
  annotations: {}

# HTTP and the review app, on each Service, with the same certificate and tokens.
http:
  enabled: true
  port: 8443
  # Names that callers use, beside the certificate's and the Services', such as a proxy's.
  hosts: []

# An Ingress for each host that is given. They have the annotations that ingress-nginx needs, and these.
ingress:
  grpcHost: ""
  httpHost: ""
  className: ""
  annotations: {}
  tlsSecret: "" # the daemon's own, unless given

# A TLSRoute for each list of a Gateway's listeners that is given, such as [{name: public, sectionName: hack-grpc}].
gateway:
  host: ""
  grpcParentRefs: []
  httpParentRefs: []
  apiVersion: gateway.networking.k8s.io/v1alpha2

# They show the names of projects and models to whatever can reach a pod.
metrics:
  enabled: true
  port: 9090

daemon:
  gpus: 1
  resources:
    requests: { cpu: 4, memory: 16Gi }
    limits: { memory: 16Gi }
  # Flags that the chart does not set, such as --max-project-size=200GiB.
  args: []
  runtimeClassName: "" # such as nvidia
  nodeSelector: {}
  tolerations: []

storage:
  size: 100Gi
  className: ""
  # In place of a new one.
  existingClaim: ""

# local trains in the daemon's pod. kubernetes runs each stage as an Indexed Job.
executor: local
workers:
  max: 16 # over all jobs
  gpu: true
  cores: 4
  memory: 8GiB
  priorityClassName: ""
  env: {} # on GKE, {LD_LIBRARY_PATH: /usr/local/nvidia/lib64}
  runtimeClassName: ""
  nodeSelector: {}
  tolerations: []

# Replicas that only score, behind a Service of their own.
scoring:
  replicas: 0
  # Exported models, such as /shared/photos.hack.
  models: []
  project: default
  # Such as [prod], for callers of MODEL@prod.
  aliases: []
  gpus: 0
  resources:
    requests: { cpu: 2, memory: 4Gi }
    limits: { memory: 4Gi }
  args: []
  runtimeClassName: ""
  nodeSelector: {}
  tolerations: []
