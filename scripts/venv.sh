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

# Its scripts hold its path, so an environment that was moved is made again.
wanted=$(echo "# $folder" && cat "$@")
if [[ -x $folder/bin/python && -f $folder/installed && $(<"$folder/installed") == "$wanted" ]]; then
    exit 0
fi
if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "This task needs Python 3.11 or later as python3, which is $(python3 --version)." >&2
    exit 1
fi
echo "Installing Python packages from $* into $folder"
python3 -m venv --clear "$folder"
"$folder/bin/pip" install --quiet --disable-pip-version-check "${@/#/--requirement=}"
echo "$wanted" >"$folder/installed"
