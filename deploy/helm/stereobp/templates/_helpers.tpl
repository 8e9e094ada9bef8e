{{/* The name contains "stereobp", which the alerts match in the job label. With "-headless" it fits in 63 characters. */}}
{{- define "stereobp.name" -}}
{{- if contains "stereobp" .Release.Name -}}
{{ .Release.Name }}
{{- else -}}
{{ .Release.Name | trunc 45 | trimSuffix "-" }}-stereobp
{{- end -}}
{{- end }}

{{- define "stereobp.selector" -}}
app.kubernetes.io/name: stereobp
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "stereobp.labels" -}}
{{ include "stereobp.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "stereobp.metadata" -}}
name: {{ include "stereobp.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "stereobp.labels" . | nindent 2 }}
{{- end }}

{{- define "stereobp.tokenSecret" -}}
{{ .Values.token.secretName | default (include "stereobp.name" .) }}
{{- end }}

{{/* Empty if TLS is disabled. A missing value, as after `helm upgrade --reuse-values`, enables it. */}}
{{- define "stereobp.usesTls" -}}
{{ if dig "enabled" true .Values.tls }}true{{ end }}
{{- end }}

{{- define "stereobp.tlsSecret" -}}
{{ .Values.tls.secretName | default (printf "%s-tls" (include "stereobp.name" .)) }}
{{- end }}
