#!/usr/bin/env bash
# The image's entry point. Runs stereobp-server with the given flags and, unless they or the environment supply a
# certificate, with a self-signed one that it keeps in a directory. Environment variables:
#   STEREOBP_TLS            "off" serves plaintext
#   STEREOBP_TLS_DIRECTORY  the directory of tls.crt and tls.key
#   STEREOBP_TLS_NAMES      comma-separated host names and IP addresses to certify, in addition to loopback's
set -euo pipefail
directory=${STEREOBP_TLS_DIRECTORY:-/var/lib/stereobp}

exit_with_error() {
  echo "stereobp: $1" >&2
  exit 2
}

format_alternative_names() {
  local name extra_names
  IFS=', ' read -ra extra_names <<<"${STEREOBP_TLS_NAMES:-}"
  printf 'DNS:localhost,IP:127.0.0.1,IP:::1'
  for name in "${extra_names[@]}"; do
    if [[ $name =~ ^([0-9.]+|[[:xdigit:].]*:[[:xdigit:].]*:[[:xdigit:]:.]*)$ ]]; then
      printf ',IP:%s' "$name"
    elif [[ $name =~ ^[[:alnum:]*._-]+$ ]]; then
      printf ',DNS:%s' "$name"
    else
      exit_with_error "STEREOBP_TLS_NAMES has ${name@Q}, but must list host names and IP addresses, without ports"
    fi
  done
}

# An existing certificate is kept, because clients trust it, unless it has other names or expires within 30 days. It is
# not a CA, so a client that trusts it trusts nothing else.
update_certificate() (
  names=$(format_alternative_names)
  cd "$directory"
  exec {lock}<.
  flock "$lock"
  if [[ -f names && $(<names) == "$names" ]] && openssl x509 -in tls.crt -checkend $((30 * 86400)) &>/dev/null; then
    return
  fi
  [[ -w . ]] || exit_with_error "cannot write a certificate to $directory; mount a writable volume there, or set STEREOBP_TLS_CERT and STEREOBP_TLS_KEY"
  if [[ -e tls.crt && ! -e names ]]; then
    exit_with_error "$directory/tls.crt was not generated here; set STEREOBP_TLS_CERT and STEREOBP_TLS_KEY to serve it"
  fi
  : >names
  errors=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=stereobp \
    -addext "subjectAltName=$names" -addext basicConstraints=critical,CA:FALSE -keyout tls.key -out tls.crt 2>&1) ||
    exit_with_error "cannot generate a certificate for $names: $errors"
  echo "$names" >names
  echo "stereobp: generated $directory/tls.crt for $names; clients need a copy of it" >&2
)

tls=${STEREOBP_TLS:-on}
[[ $tls == on || $tls == off ]] || exit_with_error "STEREOBP_TLS is ${tls@Q}, but must be on or off"
if [[ $tls == on && -z ${STEREOBP_TLS_CERT:-} && " $* " != *\ --tls-cert[\ =]* ]]; then
  update_certificate
  export STEREOBP_TLS_CERT=$directory/tls.crt STEREOBP_TLS_KEY=$directory/tls.key
fi
exec stereobp-server "$@"
