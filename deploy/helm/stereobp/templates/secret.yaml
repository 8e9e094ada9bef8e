{{- if and .Values.token.enabled (not .Values.token.secretName) }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (include "stereobp.name" .) -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "stereobp.metadata" . | nindent 2 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 40 | b64enc) $existing | quote }}
{{- end }}
