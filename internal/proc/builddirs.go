package proc

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// buildVariables name folders whose files a tool finds by name and time, not by content. If two checkouts share one, a
// tool may run what it built from the other.
var buildVariables = []string{
	"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "MIX_BUILD_ROOT", "MIX_BUILD_PATH",
	"UV_PROJECT_ENVIRONMENT", "TOX_WORK_DIR", "DUNE_BUILD_DIR",
}

// buildDir returns the value of one of buildVariables, which is a folder that no other checkout has.
func (r *redirector) buildDir(name, dir string) string {
	if r.isOwn(r.Dir, dir) {
		return dir
	}
	return r.ownBuildDir(name)
}

func (r *redirector) ownBuildDir(name string) string {
	return filepath.Join(r.Scratch, "build", strings.ToLower(name))
}

// isOwn reports whether a build folder, which may be relative to from, is in the checkout.
func (r *redirector) isOwn(from, dir string) bool {
	if rest, ok := strings.CutPrefix(dir, "{workspace-root}"); ok { // cargo fills these in
		return filepath.IsLocal("." + rest)
	}
	return !strings.HasPrefix(dir, "{cargo-cache-home}") && isWithin(resolve(absolute(from, dir)), r.Dir)
}

// cargoDirs returns the variables that override a shared folder in cargo's settings.
func (r *redirector) cargoDirs(env Env) (vars []string) {
	var above []string // in the order of their rank
	for dir := r.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		above = append(above, filepath.Join(dir, ".cargo"))
	}
	above = append(above, "/.cargo", cmp.Or(env.Get("CARGO_HOME"), filepath.Join(env.Get("HOME"), ".cargo")))

	isShared := func(key string) bool {
		sharedBy := func(folder string) bool {
			dir := cargoSetting(folder, key)
			return dir != "" && !r.isOwn(filepath.Dir(folder), dir)
		}
		first := slices.IndexFunc(above, func(folder string) bool { return cargoSetting(folder, key) != "" })
		return first >= 0 && sharedBy(above[first]) || slices.ContainsFunc(r.cargoFolders, sharedBy)
	}
	if env.Get("CARGO_TARGET_DIR") == "" && env.Get("CARGO_BUILD_TARGET_DIR") == "" && isShared("target-dir") {
		vars = append(vars, "CARGO_TARGET_DIR="+r.ownBuildDir("CARGO_TARGET_DIR"))
	}
	if env.Get("CARGO_BUILD_BUILD_DIR") == "" && isShared("build-dir") {
		vars = append(vars, "CARGO_BUILD_BUILD_DIR="+r.ownBuildDir("CARGO_BUILD_BUILD_DIR"))
	}
	return vars
}

// cargoSetting returns a key of the table "build" in a folder of cargo's settings, or "".
func cargoSetting(folder, key string) string {
	data := cmp.Or(readRegular(filepath.Join(folder, "config")), readRegular(filepath.Join(folder, "config.toml")))
	var config struct{ Build map[string]any }
	_ = toml.Unmarshal([]byte(strings.TrimPrefix(data, "\uFEFF")), &config) // cargo says what is wrong
	value, _ := config.Build[key].(string)
	return value
}

// readRegular returns "" for anything but a regular file that can be read. A worker's link may lead to a pipe.
func readRegular(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}
