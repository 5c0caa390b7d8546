# shellcheck shell=bash
# Completes the commands and flags of hackctl and hackd from their --help, and otherwise files.

_hack_commands() { sed -nE '/^SUBCOMMANDS:/,/^$/s/^  ([a-z]+)( .*)?$/\1/p' <<<"$1"; }
_hack_flags() { sed -nE 's/^ {2,10}(-[a-z], +)?(--[a-z-]+).*/\2/p' <<<"$1"; }

_hack() {
  local command=("${COMP_WORDS[0]/#\~/$HOME}") current=${COMP_WORDS[COMP_CWORD]} help flags word choices
  help=$("${command[@]}" --help 2>/dev/null) || return
  flags=$(_hack_flags "$help")
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    _hack_commands "$help" | grep -qxF -- "$word" || continue
    command+=("$word")
    help=$("${command[@]}" --help 2>/dev/null)
    flags+=$'\n'$(_hack_flags "$help")
  done

  # What the last word takes, if it is a flag with a value: a type, or choices such as table|csv|jsonl.
  word=${COMP_WORDS[COMP_CWORD - 1]}
  [[ $word =~ ^--[a-z-]+$ ]] && choices=$(sed -nE "s/^ +$word ([^ ]+).*/\1/p" <<<"$help")
  if [[ $current == -* ]]; then
    choices=$flags
  elif [[ -z ${choices:-} ]]; then
    choices=$(_hack_commands "$help")
  else
    choices=$(tr '|,{}' '\n' <<<"${choices//\[:N\]/}" | grep -xE '[a-z][a-z0-9-]*')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current" | sort -u)
}

complete -o default -F _hack hackctl hackd
