#!/bin/sh
# Installs or upgrades toolledger's client side under ~/.local.
# For all users of a machine: curl ... | sudo sh -s -- /usr/local
set -eu

fail() {
    echo "toolledger was not installed: $1" >&2
    exit 1
}

is_new_enough() {
    "$1" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null
}

find_python() {
    for python in python3 python3.14 python3.13 python3.12 python3.11; do
        is_new_enough "$python" && return
    done
    fail "it needs Python 3.11 or later, or uv"
}

install_with_uv() {
    # A Python that uv fetches would otherwise lie in root's home, which other users cannot enter.
    [ "$(id -u)" = 0 ] && export UV_PYTHON_INSTALL_DIR="$venv-python"
    is_new_enough "$venv/bin/python" || uv venv --quiet --no-project --clear --python '>=3.11' "$venv"
    uv pip install --quiet --python "$venv/bin/python" --reinstall-package toolledger "$wheel"
    uv pip uninstall --quiet --python "$venv/bin/python" $unused
}

# pip is as large as all the rest, so it stays outside.
install_with_pip() {
    find_python
    is_new_enough "$venv/bin/python" || "$python" -m venv --clear --without-pip "$venv"
    if ! "$python" -m pip --python "$venv" --version > /dev/null 2>&1; then
        "$python" -m venv "$scratch/pip" || fail "$python has no pip; install pip or uv"
        python=$scratch/pip/bin/python
    fi
    pip install --no-user --no-compile "$wheel"
    pip install --no-user --no-compile --force-reinstall --no-deps "$wheel"
    pip uninstall --yes $unused
}

pip() {
    "$python" -m pip --python "$venv" --quiet --disable-pip-version-check "$@" --root-user-action ignore
}

# All is inside functions, so that a download that was cut short runs nothing.
main() {
    server=@SERVER@
    prefix=${1:-$HOME/.local}
    case $prefix in /*) ;; *) fail "the folder to install under must be a full path, such as /usr/local" ;; esac
    venv=$prefix/lib/toolledger-client program=$prefix/bin/toolledger
    unused="pygments markdown-it-py mdurl" # rich brings these, and its progress bars need none
    if [ -e "$program" ] && [ "$(readlink "$program")" != "$venv/bin/toolledger" ]; then
        fail "$program is another installation; use that one, or remove it"
    fi
    umask 022
    mkdir -p "$prefix/bin" "$prefix/lib" || fail "it cannot write to $prefix"
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" # a project's own Python version and package index are not for this
    wheel=$scratch/@WHEEL@
    curl -fsS -o "$wheel" "$server/client/@WHEEL@" || fail "$server did not send it"

    if command -v uv > /dev/null; then install_with_uv; else install_with_pip; fi
    # This compiles what hooks load, as their user may not be allowed to.
    "$venv/bin/python" -I -c 'import toolledger.laptop.hook.relay, toolledger.laptop.offline_verdict'
    ln -sf "$venv/bin/toolledger" "$program"

    [ "$(command -v toolledger)" = "$program" ] && program=toolledger
    printf 'toolledger is installed. Now run:\n\n    %s connect --url %s\n' "$program" "$server"
}

main "$@"
