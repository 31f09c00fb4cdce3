#!/usr/bin/env bash
# Usage: packages.sh check|install PURPOSE...
# Names what packages.txt lists for those purposes and this machine lacks, or installs it.
set -euo pipefail

action=$1
purposes=" ${*:2} "
table=$(dirname "$0")/packages.txt
read -ra cc <<<"${CC:-cc}"
read -ra cxx <<<"${CXX:-g++}"
read -ra cppflags <<<"${CPPFLAGS:-}"
pkg_config=${PKG_CONFIG:-pkg-config}

is_present() {
    case $1:$2 in
    command:cc) command -v "${cc[0]}" ;;
    command:g++) command -v "${cxx[0]}" ;;
    command:pkg-config) command -v "$pkg_config" ;;
    command:*) command -v "$2" ;;
    library:*) "$pkg_config" --exists "$2" ;;
    header:*) "${cc[@]}" "${cppflags[@]}" -E -include "$2" -x c /dev/null ;;
    file:*) compgen -G "$2" ;;
    module:*) python3 -c "import $2" ;;
    runtime:*) compgen -G "$(clang -print-runtime-dir)/libclang_rt.$2*" ;;
    *) return 1 ;;
    esac
}

# Sets `missing` to the packages, and `lacking` to what they provide, among kinds that match $1.
find_missing() {
    missing=() lacking=()
    while read -r purpose package kind name; do
        if [[ $purposes == *" $purpose "* && $kind =~ $1 ]] &&
            ! is_present "$kind" "$name" &>/dev/null; then
            [[ " ${missing[*]} " == *" $package "* ]] || missing+=("$package")
            lacking+=("$name ($kind)")
        fi
    done < <(grep '^[a-z]' "$table")
}

refuse() {
    echo "Missing from this machine:"
    printf '  %s\n' "${lacking[@]}"
    echo "On Debian or Ubuntu: sudo apt-get install ${missing[*]}"
    echo "Elsewhere, install the same from your system's packages, headers included."
    exit 1
} >&2

install_missing() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    command -v apt-get >/dev/null || refuse
    if [[ $(id -u) != 0 ]]; then
        command -v sudo >/dev/null || refuse
        apt=(sudo "${apt[@]}")
    fi
    echo "Installing Debian packages: ${missing[*]}"
    # One unreachable source fails the update, though the others may have all that is needed.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null || refuse
}

if [[ $action == install ]]; then
    # Commands come first, since it takes them to look for the rest.
    for kinds in command .; do
        find_missing "$kinds"
        ((${#missing[@]} > 0)) || continue
        install_missing
    done
fi
find_missing .
((${#missing[@]} == 0)) || refuse
