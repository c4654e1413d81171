package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// codeParts are the entries beside a bin folder that hold code, or say which version to run. Only these are shown of a
// folder that may also hold a login or a project, such as ~/.cargo or ~/.local.
var codeParts = []string{
	"bin", "sbin", "shims", "lib", "lib64", "libexec", "include", "share", "dist", "node_modules", "package.json",
	"pyvenv.cfg", "versions", "version", "installs", "plugins", "tools", "pyenv.d", "rbenv.d",
}

// toolchains finds what programs need in order to run.
type toolchains struct {
	m        Mounts
	home     string
	personal []string          // folders that are never shown whole, and nor is one above them
	resolved map[string]string // folders
	done     map[string]bool
}

func newToolchains(m Mounts) *toolchains {
	t := &toolchains{m: m, resolved: map[string]string{}, done: map[string]bool{}}
	t.home, t.personal = t.resolve(os.Getenv("HOME")), []string{"/tmp", "/var/tmp"}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		t.personal = append(t.personal, t.resolve(place(name)))
	}
	return t
}

// showToolchains shows what PATH leads to, and the other variables that say where code is.
func showToolchains(m Mounts) {
	t := newToolchains(m)
	onWindows := regexp.MustCompile(`^/mnt/[a-z]/`) // WSL adds these, and a sandbox cannot run what is in them
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if !onWindows.MatchString(folder) {
			t.showPrograms(t.resolve(folder))
		}
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		switch name {
		case "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_PATH", "PYTHONPATH", "NODE_PATH", "GEM_PATH", "GEM_HOME", "PERL5LIB":
			for _, folder := range filepath.SplitList(value) {
				if folder = t.resolve(folder); !t.isInCheckout(folder) || strings.Contains(folder, "/node_modules") {
					t.show(folder)
				}
			}
		case "GOWORK":
			t.show(value)
		case "GOROOT", "JAVA_HOME", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CONDA_PREFIX", "PYENV_ROOT":
			t.showPrograms(t.resolve(filepath.Join(value, "bin")))
		}
	}
}

// Program shows the program at an absolute path, with what it needs in order to run.
func (m Mounts) Program(path string) { newToolchains(m).showProgram(path) }

// resolve returns "" for a folder that does not exist.
func (t *toolchains) resolve(folder string) string {
	resolved, isKnown := t.resolved[folder]
	if !isKnown {
		if path, ok := t.m.Resolve(folder); ok {
			resolved = path
		}
		t.resolved[folder] = resolved
	}
	return resolved
}

func (t *toolchains) isPersonal(path string) bool {
	return slices.ContainsFunc(t.personal, func(folder string) bool { return Within(folder, path) })
}

// isInCheckout does not count a home folder that is a repository.
func (t *toolchains) isInCheckout(path string) bool {
	for ; path != "" && !t.isPersonal(path); path = filepath.Dir(path) {
		if exists(filepath.Join(path, ".git")) {
			return true
		}
	}
	return false
}

// show reports whether the path may be shown whole.
func (t *toolchains) show(path string) bool {
	path = t.resolve(path)
	if path == "" || t.isPersonal(path) || exists(filepath.Join(path, ".git")) {
		return false
	}
	t.m.Reveal(path)
	return true
}

// showPrograms shows a folder of programs, and what its links lead to.
func (t *toolchains) showPrograms(folder string) {
	if folder == "" || t.done[folder] {
		return
	}
	t.done[folder] = true
	isWhole := t.show(folder)
	t.showInstallation(folder)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); isWhole && entry.Type().IsRegular() && (name == ".env" || strings.HasPrefix(name, ".env.")) {
			t.m[filepath.Join(folder, name)] = mount{access: hidden, isLeftOut: true} // people keep their scripts' keys there
		} else if !isWhole || entry.Type() == fs.ModeSymlink {
			t.showProgram(filepath.Join(folder, entry.Name()))
		}
	}
}

func (t *toolchains) showProgram(path string) {
	if !filepath.IsAbs(path) || t.staysInSight(path) {
		return
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return
	}
	if program, ok := t.m.Resolve(path); ok {
		t.showInstallation(filepath.Dir(program))
		t.m.Reveal(program)
	}
}

// staysInSight reports whether a chain of links is shown already. It is quick, since /usr/bin has hundreds of them.
func (t *toolchains) staysInSight(path string) bool {
	for range 8 {
		folder := t.resolve(filepath.Dir(path))
		if !t.m.Shows(folder) {
			return false
		}
		target, err := os.Readlink(path)
		if err != nil {
			return true
		}
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(folder, target)
		}
	}
	return false
}

// showInstallation shows the files that belong with the programs in a folder.
func (t *toolchains) showInstallation(folder string) {
	prefix := filepath.Dir(folder)
	inHome, _ := strings.CutPrefix(folder, t.home+"/")
	switch above, _, isPackage := strings.Cut(folder+"/", "/node_modules/"); {
	case isPackage:
		t.show(above + "/node_modules")
	case slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(folder)):
		if t.done[prefix+"/"] || t.m.Shows(prefix) {
			return
		}
		t.done[prefix+"/"] = true
		isOnlyCode := t.isOnlyCode(prefix)
		entries, _ := os.ReadDir(prefix)
		for _, entry := range entries {
			if name := entry.Name(); slices.Contains(codeParts, name) || isOnlyCode && name[0] != '.' {
				t.showPart(filepath.Join(prefix, name))
			}
		}
		if exists(filepath.Join(prefix, "pyvenv.cfg")) { // its Python is a link to another installation
			t.showPrograms(folder)
		}
	case t.isInCheckout(folder):
	case strings.HasPrefix(folder, "/opt/"), strings.HasPrefix(inHome, ".") && strings.Count(inHome, "/") > 1:
		t.show(folder) // such as /opt/google/chrome or ~/.local/share/TOOL
	}
}

// showPart does not follow a link out of the installation, which may be in a checkout that somebody else wrote.
func (t *toolchains) showPart(path string) {
	if Within(t.resolve(path), filepath.Dir(path)) {
		t.show(path)
	}
}

// isOnlyCode reports whether a folder that has a bin is one release of a toolchain, such as a JDK.
func (t *toolchains) isOnlyCode(prefix string) bool {
	above := filepath.Dir(prefix)
	isHome, isToolsHome := above == filepath.Dir(t.home), above == t.home && strings.HasPrefix(filepath.Base(prefix), ".")
	return isFolder(filepath.Join(prefix, "lib")) && !isHome && !isToolsHome && !t.isPersonal(prefix) && !t.isInCheckout(prefix)
}
