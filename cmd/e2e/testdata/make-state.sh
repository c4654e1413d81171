#!/bin/sh
# Writes state-FORMAT.tar.gz beside this script: a repository and its state folder, as this build leaves them.
# Run it once for each new format. A fixture that has been released is never made again.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=/tmp/wavedeck-fixture
mkdir "$root" "$root/bin" "$root/shop"
trap 'rm -rf "$root"' EXIT
(cd "$here" && go build -o "$root/bin/" ../../../cmd/wavedeck)
export HOME="$root/home" XDG_CONFIG_HOME="$root/home" WAVEDECK_HOME="$root/state" PATH="$root/bin:$PATH" GIT_CONFIG_NOSYSTEM=1
cd "$root/shop"
git init -q -b main --template=
git config user.name wavedeck && git config user.email fixture@example.invalid
echo shop >README.md && git add . && git commit -qm 'First commit'

done='wavedeck report --status done'
work() { name=$1 && shift && wavedeck dispatch --name "$name" --prompt "The goal of $name" "$@" -- sh -c "echo work >> $name; $done"; }
work pruned --check true
work landed --check true
work verified --sandbox --check true --owns verified --review
work rejected --check 'test "$(wc -l < rejected)" -gt 2' --attempts 2
work waiting --check true --after verified
wavedeck dispatch --name blocked --agent scripted --check true --prompt "Ask first
RUN: echo 'The long question' | wavedeck report --status blocked --note 'Which one?' --pr 4 --file -"
wavedeck dispatch --name queued --agent scripted --kind ops --prompt 'SLEEP: 600'
wavedeck send queued "RUN: $done --note 'from the queue'"
wavedeck gate --all pruned,landed,verified --verify
wavedeck land pruned landed
wavedeck prune pruned --apply
wavedeck gate rejected --rework || test $? = 5
wavedeck gate blocked || test $? = 3
wavedeck inbox bind --holder first
wavedeck inbox --holder first
wavedeck handoff --note 'A note for the successor'
for name in blocked queued; do
	host=$(wavedeck show $name --json | sed 's/.*"host_pid":\([0-9]*\).*/\1/')
	test "$host" -gt 1
	kill "$host"
	until wavedeck show $name --json | grep -q '"live":false'; do sleep 0.1; done
done
rm -r "$root/state/bin" "$root/state/reserve"
# These describe the machine, with copies of its package managers' settings. A sandbox makes them again.
rm -rf "$root"/state/sandbox-works* "$root"/state/*/workers/*/sandbox/worker "$root"/state/*/workers/*/sandbox/check
tar -czf "$here/state-$(cat "$root"/state/*/format).tar.gz" --numeric-owner -C "$root" shop state
