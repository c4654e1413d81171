package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// caches are the folders that a sandbox starts from. Each begins with a variable, a key of a tool's settings, or /.
// Any other tool finds an empty home, which it may write.
var caches = []string{
	"GOCACHE", "XDG_CACHE_HOME/go-build", "GOMODCACHE", "GOPATH/pkg/mod", "GOPATH/pkg/sumdb",
	"cache/_cacache", "HOME/.npm/_cacache", "COREPACK_HOME", "XDG_CACHE_HOME/node/corepack", "XDG_CACHE_HOME/node-gyp",
	"store-dir", "storeDir", "PNPM_HOME/store", "XDG_CACHE_HOME/pnpm", "HOME/.bun/install/cache",
	"YARN_CACHE_FOLDER", "cache-folder", "cacheFolder", "XDG_CACHE_HOME/yarn", "HOME/.yarn/berry", "XDG_DATA_HOME/yarn/berry",
	"/usr/local/share/.cache/yarn", // for root
	"PIP_CACHE_DIR", "UV_CACHE_DIR", "cache-dir", "XDG_CACHE_HOME/pip", "XDG_CACHE_HOME/uv",
	"CARGO_HOME/registry", "CARGO_HOME/git", "HOME/.m2/repository", "PRE_COMMIT_HOME", "XDG_CACHE_HOME/pre-commit",
}

// downloadedTools are like caches, but a sandbox that cannot have layers is better off reading them than with empty ones.
var downloadedTools = []string{
	"RUSTUP_HOME", "MISE_DATA_DIR", "UV_PYTHON_INSTALL_DIR", "XDG_DATA_HOME/uv/python",
	"PLAYWRIGHT_BROWSERS_PATH", "XDG_CACHE_HOME/ms-playwright",
}

// folders returns the folders that the patterns lead to, but for those that the user lets the sandbox write.
func (c Copies) folders(m Mounts, patterns []string) (found []string) {
	tools := newToolchains(m)
	for _, pattern := range patterns {
		key, rest, _ := strings.Cut(pattern, "/")
		starts := []string{"/"}
		if key != "" {
			starts = c.values(key)
		}
		for _, value := range starts {
			folder := tools.resolve(filepath.Join(value, rest))
			if _, rule := m.ruleFor(folder); isFolder(folder) && !tools.isPersonal(folder) && (rule.access != writable || !m.Shows(folder)) {
				found = append(found, folder)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Caches lets the sandbox use the user's caches, under a layer of its own that takes all writes. Where layers do not
// work, its caches start empty; the file at memo remembers which it is. Caches may add to the copies, and returns variables.
func (c Copies) Caches(ctx context.Context, m Mounts, own Own, memo string) (env []string, err error) {
	cached, tools := c.folders(m, caches), c.folders(m, downloadedTools)
	if all := slices.Concat(cached, tools); len(all) == 0 || remembered(memo, all, func() error { return TryLayers(ctx, string(own), all...) }) == nil {
		for _, folder := range all {
			m[folder] = mount{access: layered, source: folder, layer: own.path("layers", folder)}
		}
	} else {
		m.Reveal(tools...)
		for _, folder := range cached {
			delete(m, folder)
			err = errors.Join(err, own.standIn(m, "cache", folder))
		}
		env = c.goModulesAsProxy(m)
	}
	m.Reveal(filepath.Join(place("NVM_DIR"), "nvm.sh"), filepath.Join(place("NVM_DIR"), "alias"), filepath.Join(place("NVM_DIR"), "versions"))
	// No hard link can cross from a cache to the checkout. uv would warn of that, and pnpm would move its store there.
	env = append(env, "TMPDIR=/tmp", "UV_LINK_MODE=copy")
	if len(c.values("store-dir"))+len(c.values("storeDir")) == 0 {
		store := filepath.Join(place("PNPM_HOME"), "store")
		if !isFolder(store) {
			store = filepath.Join(place("HOME"), ".pnpm-store")
		}
		c[os.Expand(pnpmSettings, place)] += "store-dir=" + store + "\n"
		env = append(env, "pnpm_config_store_dir="+store) // as of pnpm 11
	}
	return env, errors.Join(err, own.copyShims(m))
}

// goModulesAsProxy puts the user's module cache before the user's proxies. Go then copies the modules that are there.
func (c Copies) goModulesAsProxy(m Mounts) []string {
	const shownAt = "/run/wavedeck/go-modules"
	modules := c.folders(m, []string{"GOMODCACHE/cache/download", "GOPATH/pkg/mod/cache/download"})
	if len(modules) == 0 {
		return nil
	}
	m.ReadAs(shownAt, modules[0])
	proxies := "https://proxy.golang.org,direct"
	for line := range strings.Lines(c[place("GOENV")]) {
		if key, value := splitSetting(line); key == "GOPROXY" {
			proxies = value
		}
	}
	return []string{"GOPROXY=" + (&url.URL{Scheme: "file", Path: shownAt}).String() + "," + cmp.Or(os.Getenv("GOPROXY"), proxies)}
}

// overlayArguments mount source at path, with its changes kept in layer.
func overlayArguments(source, layer, path string) ([]string, error) {
	changes := filepath.Join(layer, "changes")
	if err := os.MkdirAll(changes, 0o700); err != nil {
		return nil, err
	}
	// The kernel empties this folder at each mount, and an earlier sandbox may still be running.
	work, err := os.MkdirTemp(layer, "work")
	return []string{"--overlay-src", source, "--overlay", changes, work, path}, err
}

// holdLayers keeps a sandbox's mounts until ctx ends, in a process that nobody waits for. To unmount a layer, the kernel
// flushes the whole disk, and the sandbox's last process would otherwise take that long to end.
func (m Mounts) holdLayers(ctx context.Context, namespace []*os.File) {
	defer closeAll(namespace)
	if !slices.ContainsFunc(slices.Collect(maps.Values(m)), func(rule mount) bool { return rule.access == layered }) {
		return
	}
	untilClosed, release, err := os.Pipe()
	if err != nil {
		return
	}
	defer untilClosed.Close()
	context.AfterFunc(ctx, func() { release.Close() })
	holder := exec.Command("/bin/sh", "-c", "read -r _ <&3 &")
	holder.Dir, holder.Env, holder.ExtraFiles = "/", []string{}, append([]*os.File{untilClosed}, namespace...)
	holder.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	_ = holder.Run() // without it, the sandbox only ends more slowly
}

// TryLayers finds out whether the folders can have layers that are kept in dir. That takes bubblewrap 0.11, and a kernel
// that lets two sandboxes share one layer.
func TryLayers(ctx context.Context, dir string, folders ...string) error {
	argv, err := Policy{Mounts: Mounts{"/": {access: readOnly, source: "/"}}}.Prefix("/")
	if err = cmp.Or(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	trial, err := os.MkdirTemp(dir, "trial")
	if err != nil {
		return err
	}
	defer func() {
		unreadable, _ := filepath.Glob(filepath.Join(trial, "*", "work*", "work"))
		for _, folder := range unreadable {
			_ = os.Chmod(folder, 0o700)
		}
		_ = os.RemoveAll(trial)
	}()
	for i, folder := range slices.Concat(folders, folders[:1]) {
		overlay, err := overlayArguments(folder, filepath.Join(trial, fmt.Sprint(i%len(folders))), fmt.Sprint("/dev/", i))
		if err != nil {
			return err
		}
		argv = append(argv, overlay...)
	}
	if out, err := exec.CommandContext(ctx, argv[0], append(argv[1:], "/bin/sh", "-c", ":")...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w", strings.TrimSpace(string(out)), err)
	}
	return nil
}
