{{/* These take (list $ COMPONENT), where the component is daemon, scoring or worker. */}}

{{- define "hack.selector" -}}
app.kubernetes.io/name: hack
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "hack.placement" -}}
{{- $values := (first .).Values -}}
{{- $own := get $values (last . | replace "worker" "workers") -}}
# A Service's variables could be taken for the daemon's own.
enableServiceLinks: false
terminationGracePeriodSeconds: 35
imagePullSecrets: {{ toJson $values.imagePullSecrets }}
nodeSelector: {{ toJson $own.nodeSelector }}
tolerations: {{ toJson $own.tolerations }}
{{- with $own.runtimeClassName }}
runtimeClassName: {{ quote . }}
{{- end }}
securityContext:
  runAsNonRoot: true
  {{- $isOpenShift := (first .).Capabilities.APIVersions.Has "security.openshift.io/v1" }}
  {{- if not (kindIs "bool" $values.assignedUser | ternary $values.assignedUser $isOpenShift) }}
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  {{- end }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "hack.container" -}}
{{- $values := (first .).Values -}}
name: {{ last . }}
image: {{ required "set image to one that is built from the Dockerfile" $values.image | quote }}
imagePullPolicy: {{ $values.imagePullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* It takes a dict of variables. */}}
{{- define "hack.env" -}}
{{- range $name, $value := . }}
- { name: {{ quote $name }}, value: {{ quote $value }} }
{{- end }}
{{- end }}

{{/* A Service's. It takes $. `helm upgrade --reuse-values` from an older chart has no value `http`. */}}
{{- define "hack.servicePorts" -}}
- { name: grpc, port: {{ .Values.service.port }}, targetPort: grpc }
{{- if (.Values.http).enabled }}
- { name: https, port: {{ .Values.http.port | default 8443 }}, targetPort: https, appProtocol: https }
{{- end }}
{{- end }}

{{/* The pod of the daemon or of a scoring replica. It takes a dict: root, component, args and data, a volume. */}}
{{- define "hack.servingPod" -}}
{{- $values := .root.Values -}}
{{- $own := get $values .component -}}
{{- $who := list .root .component -}}
{{- $starts := and (eq .component "daemon") (eq $values.executor "kubernetes") -}}
{{- $resources := deepCopy $own.resources -}}
{{- if $own.gpus }}{{ $resources = merge $resources (dict "limits" (dict $values.gpuResource $own.gpus)) }}{{ end -}}
metadata:
  labels: {{- include "hack.selector" $who | nindent 4 }}
  annotations:
    {{- range $name, $value := $values.podAnnotations }}
    {{ quote $name }}: {{ quote $value }}
    {{- end }}
    {{- if $values.metrics.enabled }}
    prometheus.io/scrape: "true"
    prometheus.io/port: {{ $values.metrics.port | quote }}
    {{- end }}
    {{- if $starts }}
    checksum/worker-pod: {{ include "hack.workerPod" .root | sha256sum }}
    {{- end }}
spec:
  {{- include "hack.placement" $who | nindent 2 }}
  automountServiceAccountToken: {{ $starts }}
  {{- if $starts }}
  serviceAccountName: {{ .root.Release.Name }}
  {{- end }}
  containers:
    - {{- include "hack.container" $who | nindent 6 }}
      args:
        - --listen=0.0.0.0:50051
        - --health-listen=0.0.0.0:50053
        - --tls-cert=/etc/hack/tls/tls.crt
        - --tls-key=/etc/hack/tls/tls.key
        - --tokens=/etc/hack/tokens/tokens.jsonl
        - --log-format=json
        - --device={{ if $own.gpus }}cuda{{ else }}cpu{{ end }}
        {{- if $values.metrics.enabled }}
        - --metrics-listen=0.0.0.0:{{ $values.metrics.port }}
        - --public-metrics
        {{- end }}
        {{- if ($values.http).enabled }}
        {{- $service := print .root.Release.Name (eq .component "scoring" | ternary "-scoring" "") }}
        {{- $qualified := print $service "." .root.Release.Namespace }}
        - --http-listen=0.0.0.0:8443
        {{- range concat (list $service $qualified (print $qualified ".svc") (print $qualified ".svc.cluster.local")) ($values.http.hosts | default list) (compact (list ($values.ingress).httpHost ($values.gateway).host)) }}
        - {{ print "--http-host=" . | quote }}
        {{- end }}
        {{- if and (eq .component "daemon") ($values.ingress).httpHost }}
        - {{ print "--http-url=https://" $values.ingress.httpHost | quote }}
        {{- end }}
        {{- end }}
        {{- with $values.weightsDir }}
        - --weights-dir={{ . }}
        {{- end }}
        {{- range concat .args $own.args }}
        - {{ quote . }}
        {{- end }}
      env:
        {{- include "hack.env" $values.env | nindent 8 }}
        {{- with $values.hubTokenSecret }}
        - { name: HF_TOKEN, valueFrom: { secretKeyRef: { name: {{ quote . }}, key: token } } }
        {{- end }}
      ports:
        - { name: grpc, containerPort: 50051 }
        {{- if ($values.http).enabled }}
        - { name: https, containerPort: 8443 }
        {{- end }}
        {{- if $values.metrics.enabled }}
        - { name: metrics, containerPort: {{ $values.metrics.port }} }
        {{- end }}
      # The kubelet's gRPC probes speak no TLS, so they have a port that serves health alone.
      startupProbe: { grpc: { port: 50053 }, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 300 }
      readinessProbe: { grpc: { port: 50053 }, periodSeconds: 5, timeoutSeconds: 5 }
      livenessProbe: { grpc: { port: 50053 }, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6 }
      {{- if eq .component "scoring" }}
      # Until the Service has stopped sending calls here. Draining then takes 25 s at most.
      lifecycle: { preStop: { exec: { command: [sleep, "5"] } } }
      {{- end }}
      resources: {{ toJson $resources }}
      volumeMounts:
        - { name: data, mountPath: /data }
        - { name: tls, mountPath: /etc/hack/tls, readOnly: true }
        - { name: tokens, mountPath: /etc/hack/tokens, readOnly: true }
        {{- if $values.sharedClaim }}
        - { name: shared, mountPath: /shared, readOnly: true }
        {{- end }}
        {{- if $starts }}
        - { name: worker, mountPath: /etc/hack/worker, readOnly: true }
        {{- end }}
  volumes:
    - {{ merge (dict "name" "data") .data | toJson }}
    - { name: tls, secret: { secretName: {{ quote $values.tlsSecret }}, defaultMode: 288 } }
    - { name: tokens, secret: { secretName: {{ quote $values.tokensSecret }}, defaultMode: 288 } }
    {{- with $values.sharedClaim }}
    - { name: shared, persistentVolumeClaim: { claimName: {{ quote . }}, readOnly: true } }
    {{- end }}
    {{- if $starts }}
    - { name: worker, configMap: { name: {{ .root.Release.Name }}-worker } }
    {{- end }}
{{- end }}

{{/* The daemon adds the arguments, the resources and the credentials. It takes $. */}}
{{- define "hack.workerPod" -}}
{{- $who := list . "worker" -}}
metadata:
  annotations: {{ toJson .Values.podAnnotations }}
  labels: {{- include "hack.selector" $who | nindent 4 }}
spec:
  {{- include "hack.placement" $who | nindent 2 }}
  automountServiceAccountToken: false
  priorityClassName: {{ quote .Values.workers.priorityClassName }}
  containers:
    - {{- include "hack.container" $who | nindent 6 }}
      env: {{- include "hack.env" .Values.workers.env | nindent 8 }}
      volumeMounts: [{ name: data, mountPath: /data }]
  volumes: [{ name: data, emptyDir: {} }]
{{- end }}
