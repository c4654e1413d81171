#!/bin/bash
# Installs the pinned agent CLIs for the real-agent tests, outside the repository.
# It needs npm, and does nothing if they are there already.
set -eu
cache=${WAVEDECK_RIG:-${XDG_CACHE_HOME:-$HOME/.cache}/wavedeck-rig}
packages=(
	@anthropic-ai/claude-code@2.1.358
	@openai/codex@0.177.3
	@mariozechner/pi-coding-agent@0.73.1
	@google/gemini-cli@0.72.0
	opencode-ai@1.19.5
)
[ "$(id -u)" = 0 ] || { echo "setup.sh: the rig needs root, for its namespaces" >&2; exit 1; }
command -v ip >/dev/null || { apt-get update -qq && apt-get install -qqy iproute2; }
[ "$(cat "$cache/installed" 2>/dev/null)" != "${packages[*]}" ] || exit 0

umask 022
mkdir -p "$cache/npm" "$cache/home"
npm install --loglevel error --no-audit --no-fund --no-package-lock --ignore-scripts --prefix "$cache/npm" "${packages[@]}"
# Two of the packages link their binary in an install script, which needs no network.
for script in @anthropic-ai/claude-code/install.cjs opencode-ai/postinstall.mjs; do
	unshare --net env -i PATH="$PATH" HOME="$cache/home" node "$cache/npm/node_modules/$script"
done
echo "${packages[*]}" >"$cache/installed"
