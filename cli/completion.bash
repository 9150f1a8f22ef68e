# shellcheck shell=bash
# Completes fabricast's commands, flags and names, by asking the program itself.

_fabricast_names() {
    "$1" list "$2" --format csv 2>/dev/null | awk -F, -v column="${3:-1}" 'NR > 1 && !seen[$column]++ { print $column }'
}

# The words that may follow a flag, or nothing where only a file or a number may.
_fabricast_values() {
    case $2 in
    --platform) _fabricast_names "$1" platforms ;;
    --collective) _fabricast_names "$1" algorithms ;;
    --algorithm) _fabricast_names "$1" algorithms 2 ;;
    --library) _fabricast_names "$1" libraries ;;
    --link) _fabricast_names "$1" links ;;
    --model) _fabricast_names "$1" models ;;
    --exchange) _fabricast_names "$1" exchanges ;;
    --format) [ "${COMP_WORDS[2]}" = export ] && echo graphviz simgrid || echo table csv json ;;
    --method) echo completion window barrier osu imb loop root-loop nccl-tests ;;
    --link-model) "$1" run --help | sed -n 's/^  --link-model=M *//p' | tr ';' '\n' | sed 's/^ *//; s/[ :].*//' ;;
    --solver) echo incremental simgrid ;;
    --placement) echo block cyclic random ;;
    --buffers) echo host device ;;
    --collectives) echo fabricast smpi ;;
    esac
}

_fabricast_operands() {
    case $2:$COMP_CWORD in
    run:* | explain:* | plan:*) _fabricast_names "$1" scenarios ;;
    calibrate:* | validate:*) _fabricast_names "$1" measurements ;;
    teach:2 | check:2) _fabricast_names "$1" algorithms ;;
    teach:* | check:*) "$1" list algorithms --format csv | awk -F, -v wanted="${COMP_WORDS[2]}" '$1 == wanted { print $2 }' ;;
    platform:2) echo show import export ;;
    platform:*) _fabricast_names "$1" platforms ;;
    list:2) "$1" list --help | sed -n '/^Topics:/ { s///; s/[,.]//g; p; }' ;;
    esac
}

_fabricast() {
    local program=$1 word=$2 before=$3 command=${COMP_WORDS[1]} choices
    # Bash makes a word of the sign in --flag=value.
    [ "$before" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}
    if [ "$COMP_CWORD" -eq 1 ]; then
        choices=$("$program" --help | awk '/^  [a-z]/ { print $1 }')
    elif [[ $word == -* ]]; then
        choices=$("$program" "$command" --help 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\)=.*/\2/p')
    elif [[ $before == -* ]]; then
        choices=$(_fabricast_values "$program" "$before")
    else
        choices=$(_fabricast_operands "$program" "$command")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    # The user's own files may stand where a name does.
    if [ "$COMP_CWORD" -gt 1 ] && [ ${#COMPREPLY[@]} -gt 0 ]; then
        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$word" | grep -E '\.(ya?ml|lua|csv|txt|log)$')
    fi
}

complete -o default -F _fabricast fabricast
