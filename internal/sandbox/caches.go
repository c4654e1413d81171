package sandbox

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Caches gives build tools caches of their own in the folder cache, which the sandbox may write. It returns the
// variables that tell them so. Tools keep their settings, without the tokens in them. Files that the sandbox must not
// change are made in the folder fixed.
func Caches(m Mounts, cache, fixed string) ([]string, error) {
	home := os.Getenv("HOME")
	cargoHome := filepath.Join(cache, "cargo")
	userCargo := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	m.Hide(filepath.Join(userCargo, "credentials"), filepath.Join(userCargo, "credentials.toml"))
	m.WriteAs(cachePath, cache)
	for _, name := range []string{"config.toml", "config"} {
		m.ReadAs(filepath.Join(cachePath, "cargo", name), filepath.Join(userCargo, name))
	}
	if err := os.MkdirAll(cargoHome, 0o700); err != nil {
		return nil, err
	}
	env := []string{"TMPDIR=/tmp", "XDG_CACHE_HOME=" + cachePath, "GOPROXY=" + goProxy(home)}
	for _, v := range []struct{ name, folder string }{
		{"GOPATH", "go"}, {"GOMODCACHE", "go/pkg/mod"}, {"GOCACHE", "go-build"}, {"CARGO_HOME", "cargo"},
		{"npm_config_cache", "npm"}, {"NPM_CONFIG_CACHE", "npm"}, {"YARN_CACHE_FOLDER", "yarn"},
		{"PIP_CACHE_DIR", "pip"}, {"UV_CACHE_DIR", "uv"},
	} {
		env = append(env, v.name+"="+filepath.Join(cachePath, v.folder))
	}
	var err error
	for _, name := range []string{".npmrc", ".yarnrc", ".yarnrc.yml"} {
		err = errors.Join(err, withoutNpmTokens(m, filepath.Join(home, name), filepath.Join(fixed, name)))
	}
	return env, err
}

// cachePath is where a sandbox sees its caches.
const cachePath = "/run/wavedeck/cache"

// goProxy puts the user's module cache before the user's proxies. Go then copies the modules that are there already.
func goProxy(home string) string {
	config, _ := os.UserConfigDir()
	written, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env")))
	setting := func(name, otherwise string) string {
		_, rest, _ := strings.Cut("\n"+string(written), "\n"+name+"=")
		value, _, _ := strings.Cut(rest, "\n")
		return cmp.Or(os.Getenv(name), value, otherwise)
	}
	gopath := filepath.SplitList(setting("GOPATH", filepath.Join(home, "go")))[0]
	downloads := filepath.Join(setting("GOMODCACHE", filepath.Join(gopath, "pkg", "mod")), "cache", "download")
	return (&url.URL{Scheme: "file", Path: downloads}).String() + "," + setting("GOPROXY", "https://proxy.golang.org,direct")
}

// withoutNpmTokens shows the user's settings for npm or Yarn without their logins, by way of the file at copyPath.
func withoutNpmTokens(m Mounts, npmrc, copyPath string) error {
	resolved, _ := filepath.EvalSymlinks(npmrc)
	content, _ := os.ReadFile(resolved)
	if len(content) == 0 || !m.Shows(resolved) {
		return nil
	}
	logins := regexp.MustCompile(`(?im)^[^=\n]*(_auth|npmAuth|_password|key\s*=).*$`)
	if !logins.Match(content) {
		return nil
	}
	err := os.WriteFile(copyPath, logins.ReplaceAll(content, nil), 0o600)
	m.ReadAs(resolved, copyPath)
	return err
}
