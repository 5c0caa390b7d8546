{{- $name := .Release.Name }}
{{- $selector := include "hack.selector" (list . "daemon") }}
{{- $ingress := .Values.ingress | default dict }}
{{- if and $ingress.httpHost (not (.Values.http).enabled) }}
{{- fail "ingress.httpHost needs http.enabled" }}
{{- end }}
{{- range $port, $host := dict "grpc" $ingress.grpcHost "https" $ingress.httpHost }}
{{- if $host }}
{{- $nginx := "nginx.ingress.kubernetes.io/" }}
{{- $annotations := dict
  (print $nginx "backend-protocol") (eq $port "grpc" | ternary "GRPCS" "HTTPS")
  (print $nginx "proxy-body-size") "0"
  (print $nginx "proxy-request-buffering") "off"
  (print $nginx "proxy-read-timeout") "3600"
  (print $nginx "proxy-send-timeout") "3600" }}
---
# One for each protocol, since a controller takes that from the annotations.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}-{{ $port }}
  labels: {{- $selector | nindent 4 }}
  annotations: {{ merge (deepCopy ($ingress.annotations | default dict)) $annotations | toJson }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls: [{ hosts: [{{ quote $host }}], secretName: {{ $ingress.tlsSecret | default $.Values.tlsSecret | quote }} }]
  rules:
    - host: {{ quote $host }}
      http:
        paths: [{ path: /, pathType: Prefix, backend: { service: { name: {{ $name }}, port: { name: {{ $port }} } } } }]
{{- end }}
{{- end }}
{{- with .Values.gateway }}
{{- if .host }}
{{- if not .grpcParentRefs | and (not .httpParentRefs) }}
{{- fail "gateway.host needs gateway.grpcParentRefs or gateway.httpParentRefs" }}
{{- end }}
{{- $gateway := . }}
{{- range $kind, $route := dict
  "grpc" (list .grpcParentRefs $.Values.service.port)
  "https" (list .httpParentRefs (($.Values.http).port | default 8443)) }}
{{- if first $route }}
---
# The daemon ends TLS itself, so the Gateway puts no limit on a call.
apiVersion: {{ $gateway.apiVersion | default "gateway.networking.k8s.io/v1alpha2" }}
kind: TLSRoute
metadata:
  name: {{ $name }}-{{ $kind }}
  labels: {{- $selector | nindent 4 }}
spec:
  parentRefs: {{ first $route | toJson }}
  hostnames: [{{ quote $gateway.host }}]
  rules: [{ backendRefs: [{ name: {{ $name }}, port: {{ last $route }} }] }]
{{- end }}
{{- end }}
{{- end }}
{{- end }}
