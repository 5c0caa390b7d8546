{{- if eq .Values.executor "kubernetes" }}
{{- $name := .Release.Name }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
rules:
  - { apiGroups: [batch], resources: [jobs], verbs: [create, get, delete] }
  # A Job's credentials, which go when it does.
  - { apiGroups: [""], resources: [secrets], verbs: [create] }
  # To say why workers wait or fail.
  - { apiGroups: [""], resources: [pods, events], verbs: [list] }
  # To end a worker that has fallen silent.
  - { apiGroups: [""], resources: [pods], verbs: [delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects: [{ kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }} }]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-worker
data:
  pod.json: {{ include "hack.workerPod" . | fromYaml | toJson | quote }}
---
# Apart from the clients' Service, so that it stays inside the cluster when that one does not.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-workers
spec:
  selector: {{- include "hack.selector" (list . "daemon") | nindent 4 }}
  ports: [{ name: workers, port: 50052 }]
{{- end }}
