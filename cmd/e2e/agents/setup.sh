#!/bin/bash
# Installs the pinned agent CLIs for the real-agent tests, outside the repository.
# It needs npm with Node 22.19 or newer, or else micromamba. It does nothing if the agents are there already.
set -eu
cache=${WAVEDECK_RIG:-${XDG_CACHE_HOME:-$HOME/.cache}/wavedeck-rig}
arch=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
# Each profile in panes/agents names the same version.
packages=(
	@anthropic-ai/claude-code@2.1.358
	@openai/codex@0.177.3
	@earendil-works/pi-coding-agent@1.11.0
	@google/gemini-cli@0.72.0
	opencode-ai@1.19.5
	@github/copilot@1.0.102
	@qwen-code/qwen-code@0.24.4
	@moonshot-ai/kimi-code@2.1.0
	"@cline/cli-linux-$arch@3.0.76"
	"@kilocode/cli-linux-$arch@7.7.9"
)
[ "$(id -u)" = 0 ] || { echo "setup.sh: the rig needs root, for its namespaces" >&2; exit 1; }
command -v ip >/dev/null || { apt-get update -qq && apt-get install -qqy iproute2; }
[ "$(cat "$cache/agents/installed" 2>/dev/null)" != "${packages[*]}" ] || exit 0

umask 022
rm -rf "$cache"/{agents,node}
mkdir -p "$cache/agents" "$cache/home"
if printf 'v22.19\n%s\n' "$(node -v 2>/dev/null)" | sort -CV; then
	install -D "$(node -p process.execPath)" "$cache/node/bin/node"
else
	micromamba create -qy -p "$cache/node" --override-channels -c conda-forge 'nodejs>=22.19' >/dev/null
fi
PATH=$cache/node/bin:$PATH
npm install --loglevel error --no-audit --no-fund --no-package-lock --ignore-scripts --prefix "$cache/agents" "${packages[@]}"
# Two of the packages link their binary in an install script, which needs no network. Kilo's links none.
for script in @anthropic-ai/claude-code/install.cjs opencode-ai/postinstall.mjs; do
	unshare --net env -i PATH="$PATH" HOME="$cache/home" node "$cache/agents/node_modules/$script"
done
ln -s "../@kilocode/cli-linux-$arch/bin/kilo" "$cache/agents/node_modules/.bin/kilo"
echo "${packages[*]}" >"$cache/agents/installed"
