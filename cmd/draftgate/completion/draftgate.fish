function __draftgate_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -e words[1]
    set -g __draftgate_found (draftgate __complete $words "$current")
    set -q __draftgate_found[1]
end
complete -c draftgate -f -n __draftgate_complete -a '$__draftgate_found'
