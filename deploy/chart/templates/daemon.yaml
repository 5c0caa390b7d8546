{{- $name := .Release.Name }}
{{- $selector := include "hack.selector" (list . "daemon") }}
{{- $args := list "--data-dir=/data/store" (print "--executor=" .Values.executor) }}
{{- if eq .Values.executor "kubernetes" }}
{{- with .Values.workers }}
{{- $args = concat $args (list
  "--kubernetes-api=https://kubernetes.default.svc"
  "--kubernetes-pod=/etc/hack/worker/pod.json"
  (print "--kubernetes-gpu=" $.Values.gpuResource)
  "--worker-listen=0.0.0.0:50052"
  (printf "--worker-address=%s-workers.%s.svc:50052" $name $.Release.Namespace)
  (print "--max-workers=" .max)
  (print "--worker-cores=" .cores)
  (print "--worker-memory=" .memory)
  (print "--worker-gpu=" .gpu)) }}
{{- end }}
{{- end }}
{{- if and (hasPrefix "/shared" .Values.weightsDir) (not .Values.sharedClaim) }}
{{- fail "a weightsDir under /shared needs sharedClaim" }}
{{- end }}
{{- $data := dict "persistentVolumeClaim" (dict "claimName" (.Values.storage.existingClaim | default $name)) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $selector | nindent 4 }}
spec:
  # One daemon uses a data folder at a time.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template: {{- include "hack.servingPod" (dict "root" . "component" "daemon" "args" $args "data" $data) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $selector | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- $selector | nindent 4 }}
  ports: {{- include "hack.servicePorts" . | nindent 4 }}
{{- if not .Values.storage.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  labels: {{- $selector | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ .Values.storage.size }} }
{{- end }}
