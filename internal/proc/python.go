package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const virtualenvConfig = "pyvenv.cfg"

func isVirtualenv(dir string) bool {
	return filepath.IsAbs(dir) && exists(filepath.Join(dir, virtualenvConfig))
}

// sitePackages returns the folders in which a virtualenv keeps its packages.
func sitePackages(venv string) []string {
	var sites []string
	for _, version := range matching(filepath.Join(venv, "lib"), "py*") {
		sites = append(sites, matching(version, "site-packages")...)
	}
	return sites
}

// startupFiles returns the files by which an editable install leads Python to its sources: path files, and the finder
// modules that they import.
func startupFiles(site string) []string { return matching(site, "*.pth", "*.egg-link", "_*.py") }

// readStartupFile returns the text of a startup file, and that text with foreign sources redirected. In both, a path
// that was relative to the file is absolute.
func (r *redirector) readStartupFile(file string) (original, redirected string) {
	data, _ := os.ReadFile(file)
	lines := strings.Split(string(data), "\n")
	for i, line := range lines {
		path := filepath.Join(filepath.Dir(file), line)
		if filepath.Ext(file) == ".pth" && filepath.Clean(line) != "." && !filepath.IsAbs(line) && exists(path) {
			lines[i] = path
		}
	}
	original = strings.Join(lines, "\n")
	return original, r.replacePaths(original, func(path string) string {
		rel, isForeign := r.locate(path)
		switch {
		case !isForeign:
			return path
		case r.isSource(rel + ".py"): // a finder names a single module without its extension
			return filepath.Join(r.Dir, rel)
		case !r.isSource(rel) && slices.Contains(strings.Split(rel, "/"), "build"):
			r.leakf("the editable install %q imports from the build folder %q; have setup make a virtualenv",
				filepath.Base(file), path)
		}
		return r.source(path)
	})
}

// editableInstalls returns the startup files in sites that lead to foreign sources.
func (r *redirector) editableInstalls(sites []string) []string {
	var files []string
	for _, site := range sites {
		for _, file := range startupFiles(site) {
			if original, redirected := r.readStartupFile(file); redirected != original {
				files = append(files, file)
			}
		}
	}
	return files
}

// needsLayer is true for any virtualenv in a foreign checkout, because "pip install -e ." would otherwise point the
// user's own virtualenv at this checkout.
func (r *redirector) needsLayer(venv string) bool {
	_, isForeign := r.locate(venv)
	return isForeign || !isWithin(venv, r.Dir) && len(r.editableInstalls(sitePackages(venv))) > 0
}

// virtualenv returns the virtualenv that the checkout uses in place of venv.
func (r *redirector) virtualenv(venv string) string {
	// One that deps or setup has made in the same place has the packages that this checkout asks for.
	if rel, isForeign := r.locate(venv); isForeign && isVirtualenv(filepath.Join(r.Dir, rel)) && isWithin(resolve(filepath.Join(r.Dir, rel)), r.Dir) {
		return filepath.Join(r.Dir, rel)
	}
	// uv installs the checkout into its virtualenv, whatever that leads to now.
	isSharedByUV := filepath.IsAbs(r.uvEnvironment) && sameFile(venv, r.uvEnvironment) &&
		!isWithin(venv, r.Dir) && !isWithin(venv, r.Scratch)
	if !isVirtualenv(venv) || !isSharedByUV && !r.needsLayer(venv) {
		return venv
	}
	layer := r.scratchFor(venv)
	r.note(r.layer(filepath.Clean(venv), layer))
	return layer
}

// layer makes a virtualenv at to that sees all the packages of venv, with its editable installs redirected. Python
// reads startup files only in the layer, and pip installs only there. A file that the layer has already is kept.
func (r *redirector) layer(venv, to string) error {
	errs := []error{os.MkdirAll(filepath.Join(to, "bin"), 0o777)}
	add := func(name, content string, mode os.FileMode) {
		if path := filepath.Join(to, name); !exists(path) {
			errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), mode))
		}
	}
	link := func(name, target string) {
		if path := filepath.Join(to, name); !exists(path) {
			errs = append(errs, os.Symlink(target, path))
		}
	}
	for _, site := range sitePackages(venv) {
		rel := strings.TrimPrefix(site, venv)
		// This name sorts first, because the other path files may import packages.
		add(filepath.Join(rel, "00-wavedeck-"+shortHash(site)+".pth"), site+"\n", 0o666)
		for _, file := range startupFiles(site) {
			original, redirected := r.readStartupFile(file)
			// The path file of an old namespace package looks for the package beside itself.
			redirected = strings.ReplaceAll(redirected, "sys._getframe(1).f_locals['sitedir']", strconv.Quote(site))
			if redirected != original || filepath.Ext(file) == ".pth" {
				add(filepath.Join(rel, filepath.Base(file)), redirected, 0o666)
			}
		}
	}
	for _, program := range matching(filepath.Join(venv, "bin"), "*") {
		name := filepath.Join("bin", filepath.Base(program))
		if script := readScript(program); script != "" {
			add(name, r.moveScript(script, venv, to), 0o777)
		} else {
			link(name, resolve(program))
		}
	}
	link("lib64", "lib")
	for _, shared := range matching(venv, "share", "etc") {
		link(filepath.Base(shared), shared)
	}
	config, err := os.ReadFile(filepath.Join(venv, virtualenvConfig))
	add(virtualenvConfig, string(config), 0o666)
	return errors.Join(append(errs, err)...)
}

// mendVirtualenv mends a virtualenv that is in the checkout. If it is a copy, its scripts still start the original's
// Python, and its editable installs still lead to the original's sources.
func (r *redirector) mendVirtualenv(venv string) {
	for _, file := range r.editableInstalls(sitePackages(venv)) {
		if !isWithin(resolve(filepath.Dir(file)), r.Dir) {
			r.leakf("the editable install %q is shared with another checkout", resolve(file))
			continue
		}
		_, redirected := r.readStartupFile(file)
		r.note(replaceFile(file, redirected, 0o666))
	}
	bin := filepath.Join(venv, "bin")
	if !isWithin(resolve(bin), r.Dir) {
		return
	}
	original := filepath.Join(r.Main, strings.TrimPrefix(venv, r.Dir))
	for _, program := range matching(bin, "*") {
		script := readScript(program)
		if moved := r.moveScript(script, original, venv); moved != script {
			r.note(replaceFile(program, moved, 0o777))
		}
	}
}

// readScript returns the text of a small text file, and "" for any other.
func readScript(path string) string {
	const maxScript = 64 << 10
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxScript {
		return ""
	}
	data, _ := os.ReadFile(path)
	if slices.Contains(data, 0) {
		return ""
	}
	return string(data)
}

// moveScript returns a script of the virtualenv from, changed to use the virtualenv to.
func (r *redirector) moveScript(script, from, to string) string {
	moved := r.replacePaths(script, func(path string) string {
		for dir := filepath.Clean(path); dir != "/"; dir = filepath.Dir(dir) {
			if dir == from || sameFile(dir, from) { // a sandbox does not see from
				return to + strings.TrimPrefix(filepath.Clean(path), dir)
			}
		}
		return r.source(path)
	})
	// A #! line cannot hold a space in its path. These lines mean the same to sh, and are a string to Python.
	first, rest, _ := strings.Cut(moved, "\n")
	if program, ok := strings.CutPrefix(first, "#!"+to); ok && strings.Contains(to, " ") {
		return "#!/bin/sh\n'''exec' \"" + to + "\"" + program + " \"$0\" \"$@\"\n' '''\n" + rest
	}
	return moved
}

// inspectGlobalPython looks for editable installs in a Python that is no virtualenv, such as conda's or pyenv's. These
// cannot be redirected. It asks Python for its folders, because the program on PATH may be a wrapper.
func (r *redirector) inspectGlobalPython(ctx context.Context, env Env) {
	python := env.lookPath("python3")
	if python == "" || isVirtualenv(filepath.Dir(filepath.Dir(python))) || !r.hasPythonPackage {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	const listSites = "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')"
	cmd := exec.CommandContext(ctx, python, "-B", "-c", listSites)
	cmd.Dir, cmd.Env, cmd.WaitDelay = env.Dir, env.Vars, time.Second
	out, _ := cmd.Output() // a Python that does not start imports nothing
	for _, file := range r.editableInstalls(strings.Split(string(out), "\n")) {
		r.leakf("%s has the editable install %q; uninstall it, or activate a virtualenv", python, file)
	}
}
