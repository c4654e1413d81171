#!/bin/bash
# isolate.sh DIR COMMAND...   (Linux, as root, after setup.sh)
# Runs COMMAND as an ordinary user with an empty environment, in new network (loopback only),
# pid and mount namespaces. Everything that it starts dies with it. It sees the system's own
# folders, the pinned agents, DIR/bin on its PATH, and DIR/home as /home/demo.
set -eu
cache=${WAVEDECK_RIG:-${XDG_CACHE_HOME:-$HOME/.cache}/wavedeck-rig}
uid=61000
if [ "$1" != --inside ]; then
	[ -e "$cache/agents/installed" ] || { echo "isolate.sh: no agents in $cache; run setup.sh beside this script" >&2; exit 1; }
	install -d -o $uid -g $uid "$1/home"
	exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin WAVEDECK_RIG="$cache" \
		unshare --net --pid --mount --fork --kill-child --mount-proc "$0" --inside "$@"
fi
dir=$2
shift 2
ip link set lo up
mount -t tmpfs none /mnt
mkdir /mnt/{npm,bin,node,home,path}
mount --bind -o ro "$cache/agents" /mnt/npm
mount --bind -o ro "$dir/bin" /mnt/bin
mount --bind -o ro "$cache/node" /mnt/node
ln -s ../node/bin/node /mnt/path # the folder may have an openssl of its own too
mount --bind "$dir/home" /mnt/home
printf 'root:x:0:0::/root:/bin/bash\ndemo:x:%d:%d::/home/demo:/bin/bash\n' $uid $uid >/mnt/passwd
chmod a+rX /mnt/passwd /mnt/path
mount --bind /mnt/passwd /etc/passwd
cd /
# Hide homes, checkouts, sockets and machine-wide agent settings.
for d in /*/ /etc/{profile.d,claude-code,codex,gemini-cli,opencode}/; do
	case $d in
	/bin/ | /dev/ | /etc/ | /lib*/ | /mnt/ | /proc/ | /sbin/ | /sys/ | /usr/) ;;
	*) [ ! -d "$d" ] || mount -t tmpfs none "$d" ;;
	esac
done
mkdir /home/demo
mount --bind /mnt/home /home/demo
cd /home/demo
# bash stays as process 1, to reap what is orphaned.
exec setpriv --reuid $uid --regid $uid --clear-groups env -i \
	HOME=/home/demo USER=demo SHELL=/bin/bash TERM=xterm-256color LANG=C.UTF-8 WAVEDECK_RIG_INSIDE=1 \
	PATH=/mnt/bin:/mnt/npm/node_modules/.bin:/mnt/path:/usr/bin:/bin \
	bash -c '"$@"; exit $?' isolate "$@"
