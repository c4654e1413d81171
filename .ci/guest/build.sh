# shellcheck shell=bash
# Sourced by the scripts that need a virtual machine. They need root on Debian, for x86-64.

guest=$tools/guest-1

# install_guest installs qemu, and makes a small Debian in $guest/root, unless that exists.
install_guest() {
	if ! { command -v qemu-system-x86_64 && command -v debootstrap && command -v mke2fs; } >/dev/null; then
		apt-get update -qq
		apt-get install -qqy --no-install-recommends qemu-system-x86 debootstrap e2fsprogs
	fi
	[ ! -e "$guest/vmlinuz" ] || return 0
	local suite mirror kernel
	suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $suite" "Origin: Debian" | sed -n 1p)
	rm -rf "$guest"
	mkdir -p "$guest"
	unshare --mount debootstrap --variant=minbase --include=git,jq,kmod,iproute2,openssl,containerd,runc,containernetworking-plugins \
		"$suite" "$guest/root" "$mirror" >"$guest/log"
	rm -rf "$guest"/root/{var/cache/apt,var/lib/apt/lists,usr/share/{doc,man,locale}}
	# This kernel has NVMe and ext4 built in, so it boots with no initrd.
	kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends:/ { print $2 }')
	(cd "$guest" && apt-get download -qq "$kernel" 2>>log && dpkg -x "$kernel"_*.deb kernel)
	find "$guest/kernel" -maxdepth 3 -type d -name modules -exec mv -t "$guest/root/usr/lib" {} + -quit
	chroot "$guest/root" depmod "${kernel#linux-image-}"
	mv "$guest"/kernel/boot/vmlinuz-* "$guest/vmlinuz"
}

# new_disk INIT makes the folder $scratch, and in it a copy of the guest that runs .ci/guest/INIT and has this wavedeck.
# The files of the copy are links to the guest's own: add to them, and change none. Then call write_disk.
new_disk() {
	scratch=$(mktemp -d "$guest/run.XXXXXX")
	trap 'cut_power; rm -rf "$scratch"' EXIT
	cp -al "$guest/root" "$scratch/root"
	cp .ci/guest/init "$scratch/root/init"
	cp ".ci/guest/$1" "$scratch/root/test"
	CGO_ENABLED=0 go build -o "$scratch/root/usr/local/bin/wavedeck" ./cmd/wavedeck
}

write_disk() { mke2fs -q -t ext4 -d "$scratch/root" "$scratch/disk" 6G >/dev/null; }

# boot ARGUMENT [OPTION OF QEMU]... starts the guest, which has no network device. Its console can be read from descriptor 3.
boot() {
	exec 3< <(exec qemu-system-x86_64 -accel tcg "${@:2}" -nodefaults -nic none -display none -no-reboot \
		-serial stdio -drive "file=$scratch/disk,format=raw,if=none,id=disk,cache=unsafe" -device nvme,drive=disk,serial=1 \
		-kernel "$guest/vmlinuz" </dev/null \
		-append "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests init=/init -- $1")
	qemu=$!
}

# cut_power loses all that the guest's kernel has not yet given to its disk.
cut_power() {
	[ -z "${qemu-}" ] || kill -KILL "$qemu" 2>/dev/null || true
	qemu=
}

fail() {
	echo "FAILED: $*" >&2
	exit 1
}
