#!/usr/bin/env bash
# An operator's day, all of it through nginx, while an application keeps asking. It
# fails if one of the application's answers does.
set -euo pipefail
go build -buildvcs=false -ldflags='-s -w' -o "$SANDBOX/" ../../../cmd/draftgate
cd "$SANDBOX" # it holds the server's draftgate.yaml and upstream.key
PATH=$SANDBOX:$PATH

step() { printf '\n== %s\n' "$*"; }

# ask KEY USER QUESTION prints a streamed answer, and fails unless it is whole.
ask() {
  jq -n --arg q "$3" '{model: env.MODEL, stream: true, messages: [{role: "user", content: $q}]}' |
    curl -sSN --fail-with-body -H "Authorization: Bearer $1" -H "Draftgate-Principal: $2" -d @- "$DRAFTGATE_URL/v1/chat/completions" |
    jq -Rrn '[inputs | ltrimstr("data: ")] | if any(. == "[DONE]") then map(fromjson? | .choices[0].delta.content) | add else error end'
}

# app NAME KEY is an instance of the application. It asks, at most 500 times, until
# it is retired, and then finishes the answer that is under way.
app() {
  for _ in {1..500}; do
    [ ! -e "$1.retired" ] || break
    ask "$2" load "Which card do you have?" >>"$1.log"
  done
}
trap 'touch old.retired new.retired; wait' EXIT

# served NAME waits until that instance has had two more answers, so one that began after now.
served() {
  local want=$(($(wc -l <"$1.log") + 2))
  for _ in {1..600}; do
    [ "$(wc -l <"$1.log")" -lt "$want" ] || return 0
    sleep 0.05
  done
  return 1
}

touch old.log new.log
key=$(draftgate key create web-1 --role relay --policy shop --json | jq -r .token)
app old "$key" &
old=$!
served old

step "Rotate the application's key: make one, deploy it, and only then revoke the other"
key=$(draftgate key create web-2 --role relay --policy shop --json | jq -r .token)
app new "$key" &
new=$!
served new
touch old.retired
wait $old # revoking a key cancels the answers that it has under way
draftgate key revoke web-1
draftgate key list

step "Rotate the provider's key"
echo the-providers-second-key >upstream.key
draftgate reload

step "Change the policy, to mask personal data"
echo "before: $(tail -n 1 new.log)"
echo "    guardrails: [{preset: pii_shield}]" >>draftgate.yaml
draftgate config check draftgate.yaml
draftgate reload
served new
echo "after:  $(tail -n 1 new.log)"

step "The user u7 asks for a refund, and Mia approves it"
ask "$key" u7 "Which card do you have?"
ask "$key" u7 "Refund order 4711"
asked=$(draftgate list --principal u7 --limit 1 --json | jq -r '.generations[0].id')
read -r action digest < <(draftgate actions --generation "$asked" --json | jq -r '.actions[0] | "\(.id) \(.digest)"')
mia=$(draftgate key create finance --role approver --json | jq -r .token)
DRAFTGATE_TOKEN=$mia draftgate approve "$action" --digest "$digest" --yes --wait --actor Mia --note "The parcel came back."

step "Back up, and prove that the backup restores"
draftgate backup draftgate.backup
checkpoint=$(draftgate audit checkpoint)
draftgate restore draftgate.backup --data restored
rm -r restored

step "What was u7 shown?"
for id in $(draftgate list --principal u7 --json | jq -r '.generations[].id'); do
  draftgate audit replay "$id"
done

step "Who approved the payment?"
draftgate show "$action" --json | jq -r '.history[] | select(.detail == "approved") | "\(.actor), with the key \(.key), at \(.at): \(.note)"'

step "Erase u7, replace the backup that still holds them, and check that history is intact"
draftgate erase --principal u7
draftgate backup draftgate.backup
draftgate audit verify --checkpoint "$checkpoint"

touch new.retired
wait $new
step "The application had $(cat old.log new.log | wc -l) answers, and lost none"
