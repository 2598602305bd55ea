#compdef draftgate

_draftgate() {
  local -a found
  found=(${(f)"$(draftgate __complete "${(@)words[2,CURRENT]}")"})
  if (( $#found )); then
    found=("${(@)found/$'\t'/:}")
    _describe draftgate found
  else
    compset -P '--*='
    _files
  fi
}

# Either compinit has loaded this file to complete a word, or it is being sourced.
if [[ $funcstack[1] == _draftgate ]]; then
  _draftgate
else
  compdef _draftgate draftgate
fi
