_draftgate() {
  local word _
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    COMPREPLY+=("$word")
  done < <(draftgate __complete "${COMP_WORDS[@]:1:COMP_CWORD}")
}
complete -o default -F _draftgate draftgate
