# shellcheck shell=bash
# Completion for bash. Commands, options and choices are read from the program's own help.

_vigil() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help words
  if ((COMP_CWORD == 1)); then
    words=$("$1" --help | awk '/^  [a-z]/ { print $1 }')
  else
    help=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null)
    if [[ $word == -* ]]; then
      words=$(sed -n 's/^ *\(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
    elif ((COMP_CWORD == 2)) && [[ $help =~ \]\.\.\.\ ([a-z]+\|[a-z|]+) ]]; then
      words=${BASH_REMATCH[1]//|/ }
    elif [[ $previous == --* && $help =~ \ "$previous"\ ([a-z0-9]+\|[a-z0-9|]+) ]]; then
      words=${BASH_REMATCH[1]//|/ }
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word")
}

complete -o default -F _vigil vigil
