package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Own is the folder in which a sandbox keeps what stands in for the machine's folders. Sandboxes with the same Own see
// each other's files.
type Own string

// Tmp is the sandbox's /tmp.
func (o Own) Tmp() string { return filepath.Join(string(o), "tmp") }

// path names what stands in for a path. None is inside another, where the sandbox could swap it for a link.
func (o Own) path(kind, standsFor string) string {
	return filepath.Join(string(o), kind, fmt.Sprintf("%.40s-%.8x", filepath.Base(standsFor), sha256.Sum256([]byte(standsFor))))
}

// standIn puts a folder of the sandbox's own at path.
func (o Own) standIn(m Mounts, kind, path string) error {
	resolved, _ := m.Resolve(path)
	if _, hasRule := m[resolved]; hasRule || resolved == "" {
		return nil
	}
	m.WriteAs(resolved, o.path(kind, resolved))
	return os.MkdirAll(o.path(kind, resolved), 0o700)
}

// System returns only the programs and libraries of the system, and of the given installation prefixes.
func System(prefixes ...string) Mounts {
	m := Mounts{}
	m.Reveal("/usr", "/etc", "/nix", "/gnu", "/home/linuxbrew/.linuxbrew")
	for _, prefix := range append(prefixes, "/") {
		for _, name := range []string{"bin", "sbin", "lib", "lib32", "lib64", "libexec"} {
			m.Reveal(filepath.Join(prefix, name))
		}
	}
	return m
}

// Machine returns the system, the toolchains that PATH leads to, and an empty home and /tmp of the sandbox's own.
// It follows no link in the folders to hide.
func Machine(own Own, hide ...string) (Mounts, error) {
	m := System()
	m["/"] = mount{access: hidden}
	m.Reveal("/sys", "/etc/resolv.conf", "/etc/ssl/certs", "/run/current-system", "/var/cache/fontconfig")
	m.Hide(onlyForRoot("/etc")...)
	m.WriteAs("/tmp", own.Tmp())
	// Cargo keeps its logins beside its programs and caches, and may be installed in /usr.
	err := errors.Join(os.MkdirAll(own.Tmp(), 0o700), own.standIn(m, "files", "/var/tmp"),
		own.standIn(m, "files", os.Getenv("HOME")), own.standIn(m, "files", os.Getenv("CARGO_HOME")))
	if home, _ := m.Resolve(os.Getenv("HOME")); err == nil && m[home].access == writable {
		err = writeProfiles(m[home].source)
	}
	m.HideWhole(hide...)
	showToolchains(m)
	return m, err
}

// onlyForRoot lists what root can read in a folder and other users cannot, if this process is root's.
func onlyForRoot(folder string) (paths []string) {
	if os.Geteuid() != 0 {
		return nil
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return nil //nolint:nilerr // what root cannot read here, it cannot read in a sandbox
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o004 == 0 {
			if paths = append(paths, path); entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
	return paths
}

// Complete is the last step. It hides the listening sockets in what is shown, since a read-only mount does not close
// those. It gives an empty folder to each variable of env that names a folder for a tool to write, and leads nowhere yet.
func (o Own) Complete(m Mounts, env []string) (err error) {
	for _, socket := range listeningSockets() {
		if _, hasRule := m[socket]; !hasRule {
			m.Hide(socket)
		}
	}
	namesFolder := regexp.MustCompile(`(?i)^\w*(cache|tmp|_home|dir|_folder|gopath|gobin)=(/[^:]+)$`)
	for _, entry := range env {
		match := namesFolder.FindStringSubmatch(entry)
		if match == nil || exists(match[2]) && !isFolder(match[2]) {
			continue
		}
		path, _ := m.Resolve(match[2])
		if at, _ := m.ruleFor(path); at == "/" && !Within(path, "/dev") && !Within(path, "/proc") {
			err = errors.Join(err, o.standIn(m, "files", path))
		}
	}
	return err
}

// listeningSockets lists the machine's unix sockets that have a path.
func listeningSockets() (paths []string) {
	const listening = "00010000"
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		columns, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if path == "" || !strings.Contains(columns, " "+listening+" ") || strings.HasPrefix(path, "proc/") {
			continue
		}
		resolved, _ := filepath.EvalSymlinks("/" + path)
		if info, err := os.Stat(resolved); err == nil && info.Mode()&fs.ModeSocket != 0 {
			paths = append(paths, resolved)
		}
	}
	return paths
}
