#!/usr/bin/env bash
# Usage: venv.sh FOLDER REQUIREMENTS...
# Makes FOLDER a virtual environment that holds those pinned packages, unless it is one already.
set -euo pipefail

folder=$(realpath -m "$1")
shift
mkdir -p "$(dirname "$folder")"
# Several clones may share one folder.
exec 9>"$folder.lock"
flock 9

wanted=$(echo "# $folder" && cat "$@")
installed=
[[ ! -x $folder/bin/python || ! -f $folder/installed ]] || installed=$(<"$folder/installed")
[[ $installed != "$wanted" ]] || exit 0
if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "This task needs Python 3.11 or later as python3, which is $(python3 --version)." >&2
    exit 1
fi
echo "Installing Python packages from $* into $folder"
# Its scripts hold its path, so an environment that was moved is made again. Any other is changed
# in place, since another clone may be running from it.
[[ $installed == "# $folder"$'\n'* ]] || python3 -m venv --clear "$folder"
rm -f "$folder/installed"
"$folder/bin/pip" install --quiet --disable-pip-version-check "${@/#/--requirement=}"
echo "$wanted" >"$folder/installed"
