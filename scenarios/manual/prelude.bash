# What stands before a page's blocks. Any command that fails ends the page.
set -euo pipefail
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: this failed" >&2' ERR
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT

curl() { command curl --disable --silent --show-error --fail "$@" || return; }

# A page's own server starts on free ports and is stopped once it is ready. Requests go
# to the test's server, so none can reach a real provider.
draftgate() {
  if [[ ${1-} != serve ]]; then
    command draftgate "$@" || return
    return
  fi
  local folder
  folder=$(mktemp -d "$TMPDIR/serve.XXXXXX")
  "$(type -P draftgate)" "$@" --listen 127.0.0.1:0 --nats-listen 127.0.0.1:0 --data "$folder/data" >"$folder/out" &
  until grep -qs 'signs in' "$folder/out"; do
    kill -0 $! || return
    sleep 0.02
  done
  kill $!
  wait $!
  cat "$folder/out"
}
