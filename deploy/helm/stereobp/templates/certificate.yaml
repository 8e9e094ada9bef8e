{{- if and (include "stereobp.usesTls" .) (not .Values.tls.secretName) }}
{{- $name := include "stereobp.name" . }}
{{- $hosts := list "localhost" }}
{{- range $service := list $name (printf "%s-headless" $name) }}
{{- $qualified := printf "%s.%s" $service $.Release.Namespace }}
{{- $hosts = concat $hosts (list $service $qualified (printf "%s.svc" $qualified) (printf "%s.svc.cluster.local" $qualified)) }}
{{- end }}
{{- $hosts = concat $hosts (.Values.tls.extraHosts | default list) }}
{{- $addresses := concat (list "127.0.0.1" "::1") (.Values.tls.extraAddresses | default list) }}
{{- $names := concat $hosts $addresses | join "," }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (include "stereobp.tlsSecret" .) -}}
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ include "stereobp.tlsSecret" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "stereobp.labels" . | nindent 4 }}
  annotations: { stereobp/names: {{ quote $names }} }
{{- /* Clients trust ca.crt, so an upgrade keeps it unless the names change. The CA's key is discarded. */}}
{{- if eq (dig "metadata" "annotations" "stereobp/names" "" $existing) $names }}
data: {{ toJson $existing.data }}
{{- else }}
{{- $authority := genCA "stereobp CA" 3650 }}
{{- $certificate := genSignedCert $name $addresses $hosts 3650 $authority }}
data:
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $certificate.Cert }}
  tls.key: {{ b64enc $certificate.Key }}
{{- end }}
{{- end }}
