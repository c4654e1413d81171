# shellcheck shell=bash
# Sourced by the other scripts here.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/wavedeck-ci

step() { printf '\n== %s (at %d s)\n' "$1" $SECONDS; }

# conda_install FOLDER PROGRAM SPEC installs a conda-forge package as $tools/FOLDER/bin/PROGRAM, unless that exists.
# It fails on a machine that has no micromamba.
conda_install() {
	[ -x "$tools/$1/bin/$2" ] || micromamba create -qy -p "$tools/$1" --override-channels -c conda-forge "$3"
}
