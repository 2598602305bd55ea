#!/usr/bin/env bash
# Extracts three invoices, one of which lacks its total, and shows what reaches the index.
set -euo pipefail
go build -buildvcs=false -ldflags='-s -w' -o "$SANDBOX/" . ../indexer

"$SANDBOX/extractor" -nats "$NATS_URL" -model "$MODEL" documents/*.txt | tee "$SANDBOX/verdicts"

# The indexer may start at any time, and still gets every record.
"$SANDBOX/indexer" -url "$DRAFTGATE_URL" -nats "$NATS_URL" -dir "$SANDBOX/index" &
trap 'kill $!; wait' EXIT

shopt -s nullglob
for _ in {1..300}; do
  indexed=("$SANDBOX"/index/*.txt)
  [ "${#indexed[@]}" -lt "$(grep -c committed "$SANDBOX/verdicts")" ] || break
  sleep 0.1
done
echo "The index holds:"
sort /dev/null "${indexed[@]}"
