# shellcheck shell=bash
# Runs in the guest of .ci/power-cuts, at each boot. It says what has survived, and then runs waves of four briefs.
# With the argument "finish" it ends after the wave that is under way, and checks what has landed.
set -euo pipefail
shopt -s nullglob
export WAVEDECK_HOME=/state

fail() {
	echo "FAULT $*"
	exit 1
}

set_up() {
	git config --global user.name Test
	git config --global user.email test@example.invalid
	mkdir -p /briefs ~/.config/wavedeck
	echo "deps = 'mkdir -p deps && seq 2000 >deps/installed'" >~/.config/wavedeck/config.toml
	# The agent. Even workers commit their work, and odd ones leave it in their files.
	cat >/usr/local/bin/work <<-'END'
		#!/bin/bash
		set -e
		name=$WAVEDECK_WORKER note=report-$(</proc/sys/kernel/random/uuid)
		echo "STEP $name works" >/dev/console
		seq -f "$name %g" 2000 >"$name.txt"
		if [[ $name = *[24] ]]; then
			git add "$name.txt"
			git diff --cached --quiet || git commit -qm "Add $name"
		fi
		if [[ $name = *[12] ]] && ! grep -qs message- "$WAVEDECK_REPORTS"/../message-*.md; then echo "$name" >/run/to-send; fi
		wavedeck report --status done --note "$note" >/dev/null
		printf 'ACK report %s\nACK work %s\n' "$note" "$name" >/dev/console
	END
	chmod +x /usr/local/bin/work
	git init -qb main /repo
	for file in {1..10}; do seq "$file" 2000 >"/repo/old-$file"; done
	echo deps/ >/repo/.gitignore
	git -C /repo add .
	git -C /repo commit -qm Start
	echo "the user's draft" >/repo/old-1
	sync
}

# The check does not look at the work, so it would let damaged files land. It does look at what deps installed.
write_wave() {
	rm -rf /briefs/new
	mkdir /briefs/new
	for name in "w$1-"{1..4}; do
		cat >"/briefs/new/$name.md" <<-END
			---
			agent: scripted
			args: [--otherwise, "RUN: work"]
			check: seq 2000 | cmp - deps/installed && echo STEP check >/dev/console
			attempts: 100
			---
			Write $name.txt.
		END
	done
	sync /briefs/new/*
	mv /briefs/new "/briefs/$1"
	sync /briefs
}

is_whole() { seq -f "$1 %g" 2000 | cmp -s - "$2"; }

say_what_is_there() {
	git fsck --no-dangling --no-progress || fail "git is not sound"
	git worktree list >/dev/null
	[ "$(<old-1)" = "the user's draft" ] || fail "the user's draft is lost"
	# A landing that was cut short is put right by the next one.
	[ ! -e .git/wavedeck-landing ] || echo "the cut came during a landing"
	changed=$(git --no-optional-locks status --short)
	[ "$changed" = " M old-1" ] || [ -e .git/wavedeck-landing ] || fail "the user's checkout has changed: $changed"
	git log --format='HAS landing %(trailers:key=Wavedeck-Worker,valueonly,separator=%x20)' | cat
	git ls-tree --name-only main | sed -n 's/\(.*\)\.txt/HAS work \1/p' # the end checks their content
	for tree in /state/*/trees/w*; do
		if is_whole "${tree##*/}" "$tree/${tree##*/}.txt"; then echo "HAS work ${tree##*/}"; fi
	done
	grep -soh 'report-[0-9a-f-]\{36\}' /dev/null /state/*/workers/*/{drop,rounds/*}/*.json | sed 's/^/HAS report /' || true
	# A message counts if it has its text, and the record names it.
	{ grep -soH 'message-[0-9a-f-]\{36\}' /dev/null /state/*/workers/*/message-*.md || true; } | while IFS=: read -r file text; do
		id=${file##*/message-}
		if grep -qE "\"id\":\"?${id%.md}\b" "${file%/*}/worker.json"; then echo "HAS message $text"; fi
	done
}

send_messages() {
	while read -r name; do
		text=message-$(</proc/sys/kernel/random/uuid)
		if wavedeck send "$name" "$text" >/dev/null; then echo "ACK message $text"; fi
	done
}

# A landing updates the checkout in a moment, which few cuts would meet by chance.
announce_landings() {
	while read -rt 0.05 || true; do
		if [ ! -e .git/wavedeck-landing ]; then said=; elif [ -z "${said-}" ]; then said=yes && echo "STEP landing"; fi
	done
}

run_wave() {
	wavedeck run "/briefs/$1" -j 2 --land --unattended --backoff 1s 2>&1 | while read -r line; do
		if [[ $line =~ (w[0-9]+-[0-9]):?\ +landed ]]; then echo "ACK landing ${BASH_REMATCH[1]}"; fi
		echo "$line"
	done
	echo "STEP prune"
	wavedeck prune --apply
}

check_the_end() {
	for brief in /briefs/[0-9]*/*.md; do
		name=$(basename "$brief" .md)
		is_whole "$name" "$name.txt" || fail "$name.txt is not whole"
		[ "$(git rev-list --count main -- "$name.txt")" = 1 ] || fail "$name did not land once"
	done
	[ "$(git rev-list --count main)" = $((wave * 4 + 1)) ] || fail "main has further commits"
	[ "$(git log --format= --name-only main -- 'old-*' | wc -l)" = 10 ] || fail "a landing changed other files"
	[ "$(git status --short)" = " M old-1" ] || fail "the user's checkout has changed"
	[ -z "$(git branch --list 'wave/*')" ] || fail "branches are left"
	git commit -qam "The user's work"
	git -c gc.writeCommitGraph=false gc --quiet
	git fsck --no-dangling --no-progress
}

[ -e /repo ] || set_up
cd /repo
say_what_is_there
mkfifo /run/{to-send,silent}
announce_landings <>/run/silent &
send_messages <>/run/to-send &
echo READY
waves=(/briefs/[0-9]*)
for ((wave = ${#waves[@]} ? ${#waves[@]} : 1; ; wave++)); do
	[ -e "/briefs/$wave" ] || write_wave "$wave"
	run_wave "$wave"
	[ "$1" != finish ] || break
done
check_the_end
