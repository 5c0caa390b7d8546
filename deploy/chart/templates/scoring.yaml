{{- if .Values.scoring.replicas }}
{{- if not (and .Values.scoring.models .Values.sharedClaim) }}
{{- fail "scoring replicas need scoring.models, and a sharedClaim that holds them" }}
{{- end }}
{{- $selector := include "hack.selector" (list . "scoring") }}
{{- $args := concat (list (print "--serve-project=" .Values.scoring.project) "--serve") .Values.scoring.models }}
{{- range .Values.scoring.aliases }}{{ $args = append $args (print "--serve-alias=" .) }}{{ end }}
{{- $data := dict "emptyDir" dict }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-scoring
  labels: {{- $selector | nindent 4 }}
spec:
  replicas: {{ .Values.scoring.replicas }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template: {{- include "hack.servingPod" (dict "root" . "component" "scoring" "args" $args "data" $data) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-scoring
  labels: {{- $selector | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- $selector | nindent 4 }}
  ports: {{- include "hack.servicePorts" . | nindent 4 }}
{{- end }}
